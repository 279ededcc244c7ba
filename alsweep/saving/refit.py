"""A run's last model. No weights are stored: the fit follows from the seed and the answers."""

from dataclasses import dataclass

from alsweep.composing.assembly import source_of
from alsweep.core.needs import Need, states
from alsweep.data.file.unlabelled import Reading
from alsweep.encodings.base import as_encoding
from alsweep.loop.context import RunContext
from alsweep.loop.journal import answers_in
from alsweep.saving.predictor import Predictor
from alsweep.study.runs.execution import context_of
from alsweep.study.runs.products import Products
from alsweep.utils.hardware import limited_threads


@dataclass(frozen=True)
class Refit:
    products: Products
    context: RunContext
    predictor: Predictor

    @classmethod
    def of(cls, products: Products) -> "Refit":
        context = context_of(products.run, products.config | {"device": "auto"})
        corpus, components = context.corpus, context.components
        with limited_threads(products.config["threads"]):  # other counts would round otherwise
            model = context.fit(context.examples(answers_in(products.history, corpus)))
            probe = context.new_inputs(context.encoded_corpus.pool.take([0]))
            model.predict(probe)
        encoder = None
        if probe.corpus.is_encoded or not states(components.learner, Need.TEXT, "needs"):
            encoding = as_encoding(components.encoding)
            encoder = encoding.encoder(context.encoded_corpus.pool, context.hardware)
        reads_topics = components.uses(Need.TOPIC) and bool(corpus.texts.topics)
        predictor = Predictor(corpus.labels, reading_of(products), encoder, model, reads_topics)
        return cls(products, context, predictor)


def reading_of(products: Products) -> Reading:
    return Reading.of(source_of(products.config), products.task)
