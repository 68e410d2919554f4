format: jb-book
root: book/index
parts:
  - caption: The study
    chapters:
      - file: book/cprfa
        sections:
          - file: book/chapters/cprfa/music
            title: Music
          - file: book/chapters/cprfa/clothing
            title: Clothing
          - file: book/chapters/cprfa/cell_phones
            title: Cell Phones
          - file: book/chapters/cprfa/mango
            title: MANGO
          - file: book/chapters/cprfa/ikea
            title: IKEA
      - file: book/dae
        sections:
          - file: book/chapters/dae/ml-1m
            title: MovieLens 1M
          - file: book/chapters/dae/ml-100k
            title: MovieLens 100K
      - file: book/health
        sections:
          - file: book/chapters/health/ml-1m
            title: MovieLens 1M
          - file: book/chapters/health/oulad
            title: OULAD
          - file: book/chapters/health/coat
            title: Coat
          - file: book/chapters/health/simulated
            title: Simulated community
      - file: book/word2vec
        sections:
          - file: book/chapters/word2vec/lastfm
            title: Last.fm
      - file: book/lessons
  - caption: Method, data and status
    chapters:
      - file: book/method
      - file: book/data
      - file: book/status
      - file: book/references
  - caption: Manual
    chapters:
      - file: book/manual/start
      - file: book/manual/commands
      - file: book/manual/python
      - file: book/manual/models
      - file: book/manual/papers
      - file: book/manual/running
      - file: book/manual/machines
      - file: book/manual/data
      - file: book/manual/results
      - file: book/manual/benchmarks
      - file: book/manual/developing
