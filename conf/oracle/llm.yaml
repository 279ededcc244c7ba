# A language model behind an OpenAI-compatible chat server
_target_: alsweep.oracles.models.llm.Llm
url: ""  # where the texts are sent, such as http://localhost:8080/v1; there is no default
model: ""  # its name on that server
key_variable: null  # the environment variable with its key; null: OPENAI_API_KEY for OpenAI, else no key
guidelines: null  # a text file that says how to label
price_in: 0.0  # of a million tokens sent
price_out: 0.0  # of a million tokens received
price_item: 0.0  # of each item, on top of its tokens
cap: null  # the most that all the stored answers may cost; needed unless the budget has a limit
parallel: 4  # requests at a time, for the whole sweep
timeout: 300.0  # seconds for a whole reply, after which the request is sent again
retries: 8  # after throttling, overload, a dropped connection or a time-out
request: null  # fields to change in each request, as in {reasoning_effort: low, temperature: null}
test_items: 0  # it also labels this many test items, outside the budget, to be scored on them
answers: null  # the folder of the stored answers; null: <output_dir>/<name>/model-answers
