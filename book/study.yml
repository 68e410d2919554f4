# The study's runs. `reprolib study book/study.yml` repeats them; paths are relative to REPROLIB_DATA.
- chapter: cprfa
  name: music
  parameters: {data: ./amazon, category: music, profile: standard}
- chapter: cprfa
  name: clothing
  parameters: {data: ./amazon, category: clothing, profile: standard}
- chapter: cprfa
  name: cell_phones
  parameters: {data: ./amazon, category: cell_phones, profile: standard, max_links: 40000}
- chapter: cprfa
  name: mango
  parameters: {data: mango.zip, profile: standard, max_links: 15000}
- chapter: cprfa
  name: ikea
  parameters: {data: ikea.zip, profile: standard, max_links: 25000}
- chapter: dae
  name: ml-1m
  parameters: {data: ml-1m.zip, profile: standard}
- chapter: dae
  name: ml-100k
  parameters: {data: ml-100k.zip, profile: standard}
- chapter: word2vec
  name: lastfm
  parameters: {data: ./lastfm, profile: standard}
- chapter: health
  name: ml-1m
  parameters: {data: ml-1m.zip, profile: standard}
- chapter: health
  name: oulad
  parameters: {data: ./oulad, profile: standard}
- chapter: health
  name: coat
  parameters: {data: coat.zip, profile: standard}
- chapter: health
  name: simulated
  parameters: {data: simulated, profile: standard}
