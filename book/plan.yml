# The registered study: which runs decide each claim, their repeats, and every margin. `reprolib study book/plan.yml`
# runs it once it is frozen; paths are relative to REPROLIB_DATA. Edit the runs' parameters by hand, and then have
# `python book/planning/draft.py` write the claims and margins. The method page explains both.
status: draft
seed: 293535
runs:
- {chapter: health, name: nootroflix, parameters: {data: nootroflix.zip, profile: standard, repeats: 5}}
- {chapter: health, name: oulad, parameters: {data: ./oulad, profile: standard, repeats: 5}}
- {chapter: health, name: vaccine-nudges, parameters: {data: vaccine-nudges.zip, profile: standard, repeats: 10}}
- {chapter: health, name: mindfulness, parameters: {data: mindfulness.zip, profile: standard, repeats: 10}}
- {chapter: health, name: stroke-trial, parameters: {data: stroke-trial.zip, profile: standard, repeats: 10}}
- {chapter: health, name: coat, parameters: {data: coat.zip, profile: standard, repeats: 5}}
- {chapter: health, name: ml-1m, parameters: {data: ml-1m.zip, profile: standard, repeats: 3, max_users: 6500}}
- {chapter: health, name: simulated, parameters: {data: simulated, profile: standard, repeats: 3, max_users: 6500}}
- {chapter: cprfa, name: music, parameters: {data: ./amazon, category: music, profile: standard, repeats: 5}}
- {chapter: cprfa, name: clothing, parameters: {data: ./amazon, category: clothing, profile: standard, repeats: 5}}
- {chapter: cprfa, name: cell_phones, parameters: {data: ./amazon, category: cell_phones, profile: standard, repeats: 5, max_links: 40000}}
- {chapter: cprfa, name: mango, parameters: {data: mango.zip, profile: standard, repeats: 5, max_links: 15000}}
- {chapter: cprfa, name: ikea, parameters: {data: ikea.zip, profile: standard, repeats: 5, max_links: 25000}}
- {chapter: dae, name: ml-1m, parameters: {data: ml-1m.zip, profile: standard, repeats: 5}}
- {chapter: dae, name: ml-100k, parameters: {data: ml-100k.zip, profile: standard, repeats: 3}}
- {chapter: word2vec, name: lastfm, parameters: {data: ./lastfm, profile: standard, repeats: 5}}
- {chapter: word2vec, name: radio-playlists, parameters: {data: radio-playlists.zip, profile: standard, repeats: 5}}
