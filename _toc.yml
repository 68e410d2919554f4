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
      - file: book/method
  - caption: Manual
    chapters:
      - file: book/manual/running
      - file: book/manual/data
      - file: book/manual/results
      - file: book/manual/developing
