# An MLflow server on PostgreSQL, and alsweep logging to it. See docs/docker.md.
name: alsweep

x-image: &image
  image: alsweep
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      TORCH_INDEX: ${TORCH_INDEX:-}

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 2s
      retries: 30

  mlflow:
    <<: *image
    entrypoint: [mlflow, server]
    command:
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --artifacts-destination=artifacts
      - --allowed-hosts=mlflow:*,localhost:*,127.0.0.1:*
    environment:
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg2://mlflow@postgres/mlflow
      PGPASSWORD: ${POSTGRES_PASSWORD}
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
      MLFLOW_DISABLE_TELEMETRY: "true"
      MLFLOW_MODEL_CATALOG_URI: ""
    volumes:
      - artifacts:/work  # configs, logs and reports
    ports:
      - 127.0.0.1:5000:5000  # MLflow has no login, so only this machine may reach it
    depends_on:
      postgres: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:5000/health')"]
      interval: 3s
      retries: 40

  alsweep:
    <<: *image
    profiles: [run]
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
    volumes:
      - ${ALSWEEP_WORK:-..}:/work
    depends_on:
      mlflow: {condition: service_healthy}

volumes:
  artifacts:
  database:
