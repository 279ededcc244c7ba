"""Synthetic sweeps, stored as real ones are."""

import json
from itertools import accumulate

import numpy as np

from alsweep.storage.predictions import HeldOut, store_held_out, store_predictions
from alsweep.storage.run_folder import RunFolder, find_runs
from alsweep.study.report.report_options import ReportOptions
from alsweep.study.report.verdict import judge, verdict_lines
from alsweep.utils.files import digest

CHOICES = {
    "data": "demo",
    "learner": "lin_crf",
    "encoding": "minilm",
    "warm_start": "random",
    "strategy": "random",
    "oracle": "gold",
    "budget": "items",
    "stop": "never",
}


def query(number=0, length=10, answer="pro", size=1.0, **more):
    return {
        "id": f"i{number}",
        "length": length,
        "size": size,
        "cost": 1.0,
        "answer": answer,
    } | more


def scored(f1):
    return None if f1 is None else {"f1": float(f1), "accuracy": float(f1) / 2}


def write_run(
    sweep,
    seed,
    scores,
    *,
    labeled=None,
    tokens=None,
    cost=None,
    price=None,
    batches=None,
    full=0.6,
    splits=("dev", "test"),
    settings=None,
    corpus="c0",
    code=None,
    pool=None,
    summary=None,
    recipe=None,
    **choices,
):
    """By default an episode buys 10 items of 10 words. Dev scores are a tenth above test scores."""

    def by_split(score):
        values = {"dev": score + 0.1, "test": score}
        return {split: scored(values[split] if split in splits else None) for split in values}

    identity = {
        "seed": seed,
        "choices": CHOICES | choices,
        "settings": settings or {},
        "corpus": corpus,
        "code": {"learner": "1", "strategy": "1"} | (code or {}),
    }
    labeled = labeled or [10 * (episode + 1) for episode in range(len(scores))]
    episodes = [
        {
            "episode": episode,
            "labeled": labeled[episode],
            "abstained": 0,
            "tokens": tokens[episode] if tokens else 10 * labeled[episode],
            "cost": float((cost or labeled)[episode]),
            "queries": batches[episode] if batches else [query(1000 * seed + episode)],
            **by_split(score),
            **({"price": price[episode]} if price else {}),
            "seconds": {"train": 2.0, "query": 0.5, "score": 0.1},
            "epochs": 4,
            "time": 0,
        }
        for episode, score in enumerate(scores)
    ]
    pool = pool or {"lengths": {"10": 1000}, "labels": {"pro": 600, "con": 400}, "topics": {}}
    record = {
        "format": 1,
        "status": "finished",
        "seed": seed,
        "choices": identity["choices"],
        "corpus": {
            "task": "classification",
            "items": {"pool": sum(pool["lengths"].values()), "dev": 50, "test": 50, "reserve": 0},
            "labels": list(pool["labels"]),
            "notes": [],
            "pool": pool,
        },
        "unit": "items",
        "outside_budget": {},
        "clusters": None,
        "ended": "episodes",
        "message": None,
        "full_data": None if full is None else by_split(full),
    }
    folder = RunFolder(sweep / f"run-{digest(identity)[:12]}")
    folder.path.mkdir(parents=True)
    config = {"identity": identity, "recipe": recipe or {"name": "paper"}}
    (folder.path / "config.yaml").write_text(json.dumps(config))
    (folder.path / "summary.json").write_text(json.dumps(record | (summary or {})))
    folder.journal.write_text("".join(json.dumps(episode) + "\n" for episode in episodes))
    return folder


def write_variant(sweep, gains, scores=(0.3, 0.5, 0.55), **arguments):
    """A seed for each gain, which lifts its whole curve."""
    return [
        write_run(sweep, seed, [score + gain for score in scores], **arguments)
        for seed, gain in enumerate(gains)
    ]


def write_predicted(sweep, seed, gold, episodes, **arguments):
    """A run that stored its test predictions, for documents labelled pro (0) or con (1)."""
    held_out = HeldOut([f"i{n}" for n in range(len(gold))], gold, np.arange(len(gold) + 1))
    scores = [2 * np.mean(gold == predicted) for predicted in episodes]  # accuracy is half of that
    run = write_run(sweep, seed, scores, **arguments)
    store_held_out(run, "c0", {"test": held_out})
    for episode, predicted in zip(run.episodes(), episodes, strict=True):
        store_predictions(run, episode, {"test": np.array(predicted)})
    return run


def write_rich_sweep(sweep, strategies, labels, seeds=3, episodes=5, batch=8):
    """With something for every figure: topics, prefixes, abstentions and clusters."""
    rng = np.random.default_rng(0)
    groups = np.arange(400) % 8
    clusters = {
        "algorithm": "kmeans",
        "embedding": labels[0],
        "parameter": "k",
        "value": 8,
        "ids": [f"i{number}" for number in range(400)],
        "points": (rng.normal(0, 6, (8, 2))[groups] + rng.normal(size=(400, 2))).tolist(),
        "labels": groups.tolist(),
    }
    (sweep / "shared").mkdir(parents=True)
    (sweep / "shared/clusters-0.json").write_text(json.dumps(clusters))
    even = dict.fromkeys(labels, 4000 // len(labels))
    for rank, strategy in enumerate(strategies):
        taste, pace = rng.dirichlet([20] * len(labels)), rng.uniform(0.8, 1.3) if rank else 1
        for seed in range(seeds):
            batches = [
                [
                    query(
                        int(rng.integers(400)),
                        length=int(rng.poisson(20 + rank)),
                        answer=labels[label] if rng.random() > 0.1 else None,
                        size=(0.2, 0.6, 1.0)[rng.integers(rank % 3 + 1)],
                        topic=labels[label - 1],
                    )
                    for label in rng.choice(len(labels), batch, p=taste)
                ]
                for _ in range(episodes)
            ]
            progress = pace * np.linspace(0.6, 5, episodes)
            write_run(
                sweep,
                seed,
                0.6 - 0.3 / progress**0.8 * 0.6 + rng.normal(0.03, 0.008, episodes),
                labeled=list(accumulate(map(len, batches))),
                tokens=list(accumulate(sum(q["length"] for q in each) for each in batches)),
                batches=batches,
                pool={
                    "lengths": {str(n): 100 for n in range(1, 41)},
                    "labels": even,
                    "topics": even,
                },
                summary={"clusters": "shared/clusters-0.json"},
                strategy=strategy,
            )


def findings_of(sweep, **options):
    (verdict,) = judge(find_runs(sweep), ReportOptions(**options)).verdicts
    return verdict.findings


def verdict_of(sweep, **options):
    return "\n".join(verdict_lines(find_runs(sweep), ReportOptions(**options)))
