# The runs that would decide C6, C7 and W1. Each downloads its official data; results go beside this file.
- {chapter: cprfa, name: clothing, parameters: {data: amazon, category: clothing, profile: standard}}
- {chapter: cprfa, name: cell_phones, parameters: {data: amazon, category: cell_phones, profile: standard}}
- {chapter: cprfa, name: electronics, parameters: {data: amazon, category: electronics, profile: standard}}
- {chapter: cprfa, name: movies, parameters: {data: amazon, category: movies, profile: standard}}
- {chapter: cprfa, name: music, parameters: {data: amazon, category: music, profile: standard}}
- {chapter: word2vec, name: lastfm, parameters: {data: lastfm, profile: standard}}
