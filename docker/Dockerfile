# Build from the repository's root:
#   docker build -f docker/Dockerfile -t alsweep .
FROM python:3.11-slim-bookworm

# PyTorch's default Linux build brings its own CUDA libraries, and also runs without a GPU.
# For a much smaller CPU image, or another CUDA version, give the index that PyTorch's site names.
ARG TORCH_INDEX=

COPY constraints.txt pyproject.toml README.md LICENSE /src/
COPY alsweep /src/alsweep
COPY conf /src/conf
COPY docker/install.sh /src/
RUN PIP_NO_CACHE_DIR=1 sh /src/install.sh /opt/alsweep /src "$TORCH_INDEX" \
    && useradd --create-home --uid 1000 alsweep \
    && install -d -o alsweep /work

# Under /work, so that the image also runs read-only and as any other user.
ENV PATH=/opt/alsweep/bin:$PATH \
    ALSWEEP_CACHE=/work/.cache/alsweep \
    ALSWEEP_DATA=/work/data \
    HF_HOME=/work/.cache/huggingface \
    NUMBA_CACHE_DIR=/work/.cache/numba \
    MPLCONFIGDIR=/work/.cache/matplotlib

USER alsweep
WORKDIR /work
ENTRYPOINT ["alsweep"]
CMD ["--help"]
