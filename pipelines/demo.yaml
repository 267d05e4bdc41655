title: A first study
about: >-
  Runs in seconds, and offline, on the corpus that `corpusstore demo` stores. The task is to cluster
  100 words of the addresses into their ten categories, which are model-labelled.
corpora: [demo]
tasks: [{file: demo-categories.csv, kind: clustering}]
settings: {targets: 10000, contexts: 3000, dims: 100}

sections:
  windows:
    title: Window size, with and without SVD
    grid:
      window: [1, 2, 4, 8]
      vectors:
        SVD:
        PPMI: {svd: no, dims: 3000}
    figure: {x: window}

  power:
    title: How much the leading components should weigh
    grid: {power: [0, 0.5, 1], dims: "10:100:10"}
    figure: {x: dims}
