# The published edition: the whole static grid, and a few epochs of each transformer.
extends: paper
stand_ins: {glove-840b: spacy-lg, glove-6b: spacy-lg, gnews: gnews-sample}
explained: [glove-840b, gnews, bert, distilbert, roberta, bert-uncased]
footprints: [glove-840b, gnews, bert, distilbert, roberta, distilbert/distilgpt2, minilm]
compared_rfd: [distilbert-uncased]

static: {keep_cosines: false}
contextual:
  recipes: [authors]
  rates: [0.001]
  epochs: [1, 3]
  seeds: 1
  controls: []
  curves: false
  mixed_precision: false # turn it on if the processor has bfloat16 instructions
  extendable: true
  keep_cosines: false
per_model:
  bert: {curves: true} # for the authors' Figure 6
  distilbert: {epochs: [1, 3, 5, 10], controls: [shuffled labels]}
  roberta: {lambdas: [0.02]}

# The searches of `paper`, and then two small ones for a Matryoshka model, which is slow on a CPU.
compressed:
  - data: [cranfield, xquad-en]
    models:
      - glove-840b
      - distilbert-uncased
      - distilbert/distilgpt2
      - minilm
      - intfloat/e5-small-v2
      - &multilingual sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  - {data: [banking77, stackoverflow], models: [minilm, intfloat/e5-small-v2, *multilingual]}
  - &matryoshka
    data: [xquad-en]
    models: [nomic-ai/modernbert-embed-base]
    prompts: ["search_query: ", "search_document: "]
  - {<<: *matryoshka, data: [banking77], percent: 20}
