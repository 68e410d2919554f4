# The registered study: which runs decide each claim, their repeats, and every margin. `reprolib study book/plan.yml`
# runs it once it is frozen; paths are relative to REPROLIB_DATA. Edit the runs' parameters by hand, and then have
# `python book/planning/draft.py` write the claims and margins. The method page explains both.
status: draft
seed: 293535
deviations: []
claims:
  H1:
    statement: Embedding size 64 is best
    decided_by: [nootroflix, oulad]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.72, twice_the_margin: 0.98, aim_needs: 10 repeats}
      strict, tuned: {no_effect: 0.22, twice_the_margin: 0.52, aim_needs: 20 repeats}
  H2:
    statement: Two hidden layers are best in the adoption tower
    decided_by: [nootroflix, oulad]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.53, twice_the_margin: 0.44, aim_needs: 10 repeats}
      strict, tuned: {no_effect: 0.09, twice_the_margin: 0.02, aim_needs: more data}
  H3:
    statement: The efficacy tower raises AUC a little, and lowers recall
    decided_by: [nootroflix, oulad]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.93, twice_the_margin: 1.0}
      strict, tuned: {no_effect: 0.19, twice_the_margin: 0.89, aim_needs: 20 repeats}
  H4:
    statement: Removing SENet hurts
    decided_by: [nootroflix, oulad]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.63, twice_the_margin: 1.0, aim_needs: 10 repeats}
      strict, tuned: {no_effect: 0.02, twice_the_margin: 0.05, aim_needs: more data}
  H5:
    statement: Removing history attention hurts, and removing both hurts most
    decided_by: [nootroflix]
    parts_on_each: [without attention, without both]
    power:
      paper, tuned: {no_effect: 0.99, twice_the_margin: 1.0}
      strict, tuned: {no_effect: 0.4, twice_the_margin: 0.97, aim_needs: 10 repeats}
  H6:
    statement: It beats all five baselines in AUC and recall
    decided_by: [nootroflix, oulad]
    parts_on_each: [AUC, recall]
    power:
      paper, tuned: {no_effect: 0.1, twice_the_margin: 0.68, aim_needs: 10 repeats}
      strict, tuned: {no_effect: 0.02, twice_the_margin: 0.0, aim_needs: more data}
  H7:
    statement: The classes separate more, layer by layer
    decided_by: [nootroflix, oulad]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.03, twice_the_margin: 0.01, aim_needs: more data}
      strict, tuned: {no_effect: 0.02, twice_the_margin: 0.01, aim_needs: more data}
  H8:
    statement: Its recommendations raise the success rate, and those of the baselines and of health-no-efficacy do not
    decided_by: [vaccine-nudges, mindfulness, stroke-trial, coat]
    parts_on_each: [over a random choice, over the baselines, its own estimate]
    power:
      strict, tuned: {no_effect: 0.07, twice_the_margin: 0.15, aim_needs: 10 repeats}
  H9:
    statement: History attention makes the recommendations more diverse
    decided_by: [nootroflix]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 1.0, twice_the_margin: 1.0}
      strict, tuned: {no_effect: 1.0, twice_the_margin: 1.0}
  C1:
    statement: CPRFA has the highest accuracy of the six methods
    decided_by: [music, clothing, cell_phones]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.07, twice_the_margin: 0.02, aim_needs: more data}
      strict, tuned: {no_effect: 0.03, twice_the_margin: 0.0, aim_needs: more data}
  C2:
    statement: It has the highest precision@5 and precision@10
    decided_by: [music, clothing, cell_phones]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.02, twice_the_margin: 0.0, aim_needs: more data}
      strict, tuned: {no_effect: 0.01, twice_the_margin: 0.0, aim_needs: more data}
  C3:
    statement: Text alone beats images alone
    decided_by: [mango, ikea]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.21, twice_the_margin: 0.93, aim_needs: more data}
      strict, tuned: {no_effect: 0.01, twice_the_margin: 0.03, aim_needs: more data}
  C4:
    statement: Attention helps
    decided_by: [music, clothing, cell_phones]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.16, twice_the_margin: 0.9, aim_needs: 20 repeats}
      strict, tuned: {no_effect: 0.13, twice_the_margin: 0.79, aim_needs: 50 repeats}
  C5:
    statement: Both modalities beat either one
    decided_by: [mango, ikea]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.06, twice_the_margin: 0.26, aim_needs: 50 repeats}
      strict, tuned: {no_effect: 0.01, twice_the_margin: 0.0, aim_needs: more data}
  C6:
    statement: Clothing has the highest accuracy and the lowest precision of the categories
    decided_by: [music, clothing, cell_phones]
    parts_on_each: [one]
    untestable_as_a_whole: Our three categories differ in their kinds of features, so only some parts can be judged.
  C7:
    statement: Music has a lower accuracy than Clothing and Electronics
    decided_by: [music, clothing]
    parts_on_each: [sparse links are a cause, other categories]
    untestable_as_a_whole: There is no Electronics, so only the part on Clothing and the stated cause can be judged.
  C8:
    statement: Training as described converges within 30 epochs
    decided_by: [music, clothing, cell_phones]
    parts_on_each: [one]
    power:
      paper, as-published: {no_effect: 0.03, twice_the_margin: 0.01, aim_needs: more data}
  D1:
    statement: It has the lowest RMSE of the five methods, from 10 to 50 iterations
    decided_by: [ml-1m]
    parts_on_each: [10 iterations, 20 iterations, 30 iterations, 40 iterations, 50 iterations]
    power:
      paper, tuned: {no_effect: 0.01, twice_the_margin: 0.01, aim_needs: 50 repeats}
      strict, tuned: {no_effect: 0.0, twice_the_margin: 0.0, aim_needs: more data}
  D2:
    statement: It has the highest recall of the five at every K
    decided_by: [ml-1m]
    parts_on_each: [K = 50, K = 100, K = 150, K = 200, K = 250, K = 300]
    power:
      paper, tuned: {no_effect: 1.0, twice_the_margin: 1.0}
      strict, tuned: {no_effect: 0.01, twice_the_margin: 0.38, aim_needs: 20 repeats}
  D3:
    statement: Adding noise lowers the error
    decided_by: [ml-1m]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.6, twice_the_margin: 0.99, aim_needs: 10 repeats}
      strict, tuned: {no_effect: 0.1, twice_the_margin: 0.15, aim_needs: more data}
  D4:
    statement: Side features help new users and new items
    decided_by: [ml-1m]
    parts_on_each: [new users, new items]
    power:
      cold, tuned: {no_effect: 0.01, twice_the_margin: 0.07, aim_needs: more data}
  W1:
    statement: Preprocessing leaves 849,302 sessions, 864.9 a user, of 12.3 tracks on average
    decided_by: [lastfm]
    parts_on_each: [totals, mean length]
    untestable_as_a_whole: The totals need the whole file, so only the mean length can be judged. It has no seed.
  W2:
    statement: 'A middle window is best: 6 beats both 2 and 10'
    decided_by: [lastfm, radio-playlists]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.04, twice_the_margin: 0.01, aim_needs: more data}
      strict, tuned: {no_effect: 0.47, twice_the_margin: 0.23, aim_needs: more data}
  W3:
    statement: F1 rises up to about 150 dimensions and falls at the largest
    decided_by: [lastfm, radio-playlists]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.05, twice_the_margin: 0.02, aim_needs: more data}
      strict, tuned: {no_effect: 0.73, twice_the_margin: 0.99, aim_needs: 10 repeats}
  W4:
    statement: Similar tracks lie close together
    decided_by: [lastfm, radio-playlists]
    parts_on_each: [artists, tags]
    power:
      paper, tuned: {no_effect: 0.01, twice_the_margin: 0.01, aim_needs: more data}
      strict, tuned: {no_effect: 0.03, twice_the_margin: 0.03, aim_needs: more data}
  W5:
    statement: It beats Session-pop, item CF and BPR-MF in MRR at every K
    decided_by: [lastfm, radio-playlists]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.01, twice_the_margin: 0.0, aim_needs: more data}
      strict, tuned: {no_effect: 0.04, twice_the_margin: 0.0, aim_needs: more data}
  W6:
    statement: Cutting histories into sessions improves recommendations
    decided_by: [lastfm]
    parts_on_each: [one]
    power:
      paper, tuned: {no_effect: 0.51, twice_the_margin: 0.98, aim_needs: 20 repeats}
      strict, tuned: {no_effect: 0.57, twice_the_margin: 0.98, aim_needs: 10 repeats}
runs:
- chapter: health
  name: nootroflix
  parameters: {data: nootroflix.zip, profile: standard, repeats: 5, trials: 8}
  margins:
    H1:
      paper, as-published: {auc at size=64 over size=16: 0.0184, auc at size=64 over size=32: 0.0184, auc at size=64 over size=128: 0.0181}
      paper, tuned: {auc at size=64 over size=16: 0.0184, auc at size=64 over size=32: 0.0186, auc at size=64 over size=128: 0.0184}
      strict, tuned: {auc at size=64 over size=16: 0.0108, auc at size=64 over size=32: 0.0108, auc at size=64 over size=128: 0.0109}
    H2:
      paper, as-published: {auc at layers=2 over layers=1: 0.0183, auc at layers=2 over layers=3: 0.0182, auc at layers=2 over layers=4: 0.0182}
      paper, tuned: {auc at layers=2 over layers=1: 0.0184, auc at layers=2 over layers=3: 0.0185, auc at layers=2 over layers=4: 0.0186}
      strict, tuned: {auc at layers=2 over layers=1: 0.011, auc at layers=2 over layers=3: 0.011, auc at layers=2 over layers=4: 0.0108}
    H3:
      paper, as-published: {auc of health over health-no-efficacy: 0.0181, recall of health-no-efficacy over health: 0.0253}
      paper, tuned: {auc of health over health-no-efficacy: 0.0185, recall of health-no-efficacy over health: 0.0264}
      strict, tuned: {auc of health over health-no-efficacy: 0.0109, recall of health-no-efficacy over health: 0.0106}
    H4:
      paper, as-published: {auc of health over health-no-senet: 0.0182}
      paper, tuned: {auc of health over health-no-senet: 0.0185}
      strict, tuned: {auc of health over health-no-senet: 0.011}
    H5:
      paper, as-published: {auc of health over health-no-attention: 0.0183, auc of health-no-senet over health-no-both: 0.0182,
        auc of health-no-attention over health-no-both: 0.0182}
      paper, tuned: {auc of health over health-no-attention: 0.0185, auc of health-no-senet over health-no-both: 0.0184, auc of health-no-attention over health-no-both: 0.0184}
      strict, tuned: {auc of health over health-no-attention: 0.0107, auc of health-no-senet over health-no-both: 0.0108,
        auc of health-no-attention over health-no-both: 0.0108}
    H6:
      paper, as-published: {auc of health over wdl: 0.0183, auc of health over deepfm: 0.0181, auc of health over nfm: 0.0168,
        auc of health over dcn: 0.0183, auc of health over fibinet: 0.0173, recall@threshold of health over wdl: 0.0137, recall@threshold of health over deepfm: 0.0133,
        recall@threshold of health over nfm: 0.0163, recall@threshold of health over dcn: 0.0149, recall@threshold of health over fibinet: 0.0155,
        recall of health over wdl: 0.0262, recall of health over deepfm: 0.0258, recall of health over nfm: 0.0288, recall of health over dcn: 0.0274,
        recall of health over fibinet: 0.028}
      paper, tuned: {auc of health over wdl: 0.0183, auc of health over deepfm: 0.0184, auc of health over nfm: 0.0183, auc of health over dcn: 0.0184,
        auc of health over fibinet: 0.0184, recall@threshold of health over wdl: 0.0187, recall@threshold of health over deepfm: 0.0183,
        recall@threshold of health over nfm: 0.0191, recall@threshold of health over dcn: 0.019, recall@threshold of health over fibinet: 0.0193,
        recall of health over wdl: 0.0254, recall of health over deepfm: 0.0259, recall of health over nfm: 0.0292, recall of health over dcn: 0.0258,
        recall of health over fibinet: 0.0269}
      strict, tuned: {auc of health over wdl: 0.00816, auc of health over deepfm: 0.00806, auc of health over nfm: 0.00799,
        auc of health over dcn: 0.00813, auc of health over fibinet: 0.00803, recall@threshold of health over wdl: 0.00804,
        recall@threshold of health over deepfm: 0.00794, recall@threshold of health over nfm: 0.0077, recall@threshold of health over dcn: 0.0079,
        recall@threshold of health over fibinet: 0.00756, recall of health over wdl: 0.00455, recall of health over deepfm: 0.00482,
        recall of health over nfm: 0.00512, recall of health over dcn: 0.00443, recall of health over fibinet: 0.00422}
    H7:
      paper, as-published: {probe-auc at layer=decision over layer=embeddings: 0.0181, probe-auc at layer=decision over layer=needs: 0.018,
        probe-auc at layer=decision over layer=interest: 0.0176}
      paper, tuned: {probe-auc at layer=decision over layer=embeddings: 0.0181, probe-auc at layer=decision over layer=needs: 0.0182,
        probe-auc at layer=decision over layer=interest: 0.0181}
      strict, tuned: {probe-auc at layer=decision over layer=embeddings: 0.00567, probe-auc at layer=decision over layer=needs: 0.00608,
        probe-auc at layer=decision over layer=interest: 0.00691}
    H9:
      paper, as-published: {diversity of health over health-no-attention: 0.0402}
      paper, tuned: {diversity of health over health-no-attention: 0.0404}
      strict, tuned: {diversity of health over health-no-attention: 0.041}
- chapter: health
  name: oulad
  parameters: {data: ./oulad, profile: standard, repeats: 5, trials: 8, max_users: 5000, extras: 'H1,H2,H3,H4'}
  margins:
    H1:
      paper, as-published: {auc at size=64 over size=16: 0.0148, auc at size=64 over size=32: 0.0147, auc at size=64 over size=128: 0.0147}
      paper, tuned: {auc at size=64 over size=16: 0.0152, auc at size=64 over size=32: 0.015, auc at size=64 over size=128: 0.0143}
      strict, tuned: {auc at size=64 over size=16: 0.0112, auc at size=64 over size=32: 0.0108, auc at size=64 over size=128: 0.0114}
    H2:
      paper, as-published: {auc at layers=2 over layers=1: 0.0147, auc at layers=2 over layers=3: 0.0148, auc at layers=2 over layers=4: 0.0146}
      paper, tuned: {auc at layers=2 over layers=1: 0.0146, auc at layers=2 over layers=3: 0.0151, auc at layers=2 over layers=4: 0.0141}
      strict, tuned: {auc at layers=2 over layers=1: 0.00877, auc at layers=2 over layers=3: 0.00894, auc at layers=2 over layers=4: 0.0102}
    H3:
      paper, as-published: {auc of health over health-no-efficacy: 0.0147, recall of health-no-efficacy over health: 0.0217}
      paper, tuned: {auc of health over health-no-efficacy: 0.0151, recall of health-no-efficacy over health: 0.022}
      strict, tuned: {auc of health over health-no-efficacy: 0.00871, recall of health-no-efficacy over health: 0.00288}
    H4:
      paper, as-published: {auc of health over health-no-senet: 0.0147}
      paper, tuned: {auc of health over health-no-senet: 0.0152}
      strict, tuned: {auc of health over health-no-senet: 0.00713}
    H5:
      paper, as-published: {auc of health over health-no-attention: 0.015, auc of health-no-senet over health-no-both: 0.0151,
        auc of health-no-attention over health-no-both: 0.0151}
      paper, tuned: {auc of health over health-no-attention: 0.0152, auc of health-no-senet over health-no-both: 0.0151, auc of health-no-attention over health-no-both: 0.0151}
      strict, tuned: {auc of health over health-no-attention: 0.00893, auc of health-no-senet over health-no-both: 0.0114,
        auc of health-no-attention over health-no-both: 0.0114}
    H6:
      paper, as-published: {auc of health over wdl: 0.0139, auc of health over deepfm: 0.0135, auc of health over nfm: 0.0133,
        auc of health over dcn: 0.0139, auc of health over fibinet: 0.0109, recall@threshold of health over wdl: 0.00708,
        recall@threshold of health over deepfm: 0.00772, recall@threshold of health over nfm: 0.00652, recall@threshold of health over dcn: 0.00587,
        recall@threshold of health over fibinet: 0.00652, recall of health over wdl: 0.0206, recall of health over deepfm: 0.0199,
        recall of health over nfm: 0.02, recall of health over dcn: 0.0198, recall of health over fibinet: 0.0196}
      paper, tuned: {auc of health over wdl: 0.0141, auc of health over deepfm: 0.0139, auc of health over nfm: 0.014, auc of health over dcn: 0.014,
        auc of health over fibinet: 0.0142, recall@threshold of health over wdl: 0.0149, recall@threshold of health over deepfm: 0.0147,
        recall@threshold of health over nfm: 0.015, recall@threshold of health over dcn: 0.0151, recall@threshold of health over fibinet: 0.015,
        recall of health over wdl: 0.0202, recall of health over deepfm: 0.0199, recall of health over nfm: 0.0196, recall of health over dcn: 0.0201,
        recall of health over fibinet: 0.0206}
      strict, tuned: {auc of health over wdl: 0.0105, auc of health over deepfm: 0.0101, auc of health over nfm: 0.0109, auc of health over dcn: 0.0107,
        auc of health over fibinet: 0.0107, recall@threshold of health over wdl: 0.00813, recall@threshold of health over deepfm: 0.00918,
        recall@threshold of health over nfm: 0.00905, recall@threshold of health over dcn: 0.00881, recall@threshold of health over fibinet: 0.00798,
        recall of health over wdl: 0.00576, recall of health over deepfm: 0.00425, recall of health over nfm: 0.00639, recall of health over dcn: 0.00428,
        recall of health over fibinet: 0.00781}
    H7:
      paper, as-published: {probe-auc at layer=decision over layer=embeddings: 0.00751, probe-auc at layer=decision over layer=needs: 0.0115,
        probe-auc at layer=decision over layer=interest: 0.0121}
      paper, tuned: {probe-auc at layer=decision over layer=embeddings: 0.0075, probe-auc at layer=decision over layer=needs: 0.00803,
        probe-auc at layer=decision over layer=interest: 0.00845}
      strict, tuned: {probe-auc at layer=decision over layer=embeddings: 0.00205, probe-auc at layer=decision over layer=needs: 0.00694,
        probe-auc at layer=decision over layer=interest: 0.00696}
    H8:
      paper, as-published: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
      paper, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
      strict, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
    H9:
      paper, as-published: {diversity of health over health-no-attention: 0.0317}
      paper, tuned: {diversity of health over health-no-attention: 0.0317}
      strict, tuned: {diversity of health over health-no-attention: 0.0327}
- chapter: health
  name: vaccine-nudges
  parameters: {data: vaccine-nudges.zip, profile: standard, repeats: 5, trials: 8, extras: H8}
  margins:
    H8:
      strict, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517,
        self-graded minus measured success: 0.0517}
- chapter: health
  name: mindfulness
  parameters: {data: mindfulness.zip, profile: standard, repeats: 5, trials: 8, extras: H8}
  margins:
    H8:
      strict, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517,
        self-graded minus measured success: 0.0517}
- chapter: health
  name: stroke-trial
  parameters: {data: stroke-trial.zip, profile: standard, repeats: 5, trials: 8, extras: H8}
  margins:
    H8:
      strict, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517,
        self-graded minus measured success: 0.0517}
- chapter: health
  name: coat
  parameters: {data: coat.zip, profile: standard, repeats: 5, trials: 8, extras: H8}
  margins:
    H3:
      strict, tuned: {auc of health over health-no-efficacy: 0.0129, recall of health-no-efficacy over health: 0.0107}
    H4:
      strict, tuned: {auc of health over health-no-senet: 0.0133}
    H5:
      strict, tuned: {auc of health over health-no-attention: 0.0132, auc of health-no-senet over health-no-both: 0.0131,
        auc of health-no-attention over health-no-both: 0.0131}
    H6:
      strict, tuned: {auc of health over wdl: 0.0139, auc of health over deepfm: 0.0144, auc of health over nfm: 0.0147, auc of health over dcn: 0.0141,
        auc of health over fibinet: 0.0145, recall of health over wdl: 0.0161, recall of health over deepfm: 0.0195, recall of health over nfm: 0.0185,
        recall of health over dcn: 0.0156, recall of health over fibinet: 0.0223}
    H7:
      strict, tuned: {probe-auc at layer=decision over layer=embeddings: 0.00554, probe-auc at layer=decision over layer=needs: 0.0105,
        probe-auc at layer=decision over layer=interest: 0.0104}
    H8:
      strict, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517,
        self-graded minus measured success: 0.0517}
- chapter: health
  name: ml-1m
  parameters: {data: ml-1m.zip, profile: standard, repeats: 3, trials: 8, max_users: 3000, extras: none}
  margins:
    H1:
      paper, as-published: {auc at size=64 over size=16: 0.0126, auc at size=64 over size=32: 0.0127, auc at size=64 over size=128: 0.0125}
      paper, tuned: {auc at size=64 over size=16: 0.0151, auc at size=64 over size=32: 0.0151, auc at size=64 over size=128: 0.0153}
      strict, tuned: {auc at size=64 over size=16: 0.00745, auc at size=64 over size=32: 0.00721, auc at size=64 over size=128: 0.00729}
    H2:
      paper, as-published: {auc at layers=2 over layers=1: 0.0126, auc at layers=2 over layers=3: 0.0125, auc at layers=2 over layers=4: 0.0128}
      paper, tuned: {auc at layers=2 over layers=1: 0.0151, auc at layers=2 over layers=3: 0.0151, auc at layers=2 over layers=4: 0.0151}
      strict, tuned: {auc at layers=2 over layers=1: 0.00751, auc at layers=2 over layers=3: 0.00755, auc at layers=2 over layers=4: 0.00738}
    H3:
      paper, as-published: {auc of health over health-no-efficacy: 0.0127, recall of health-no-efficacy over health: 0.025}
      paper, tuned: {auc of health over health-no-efficacy: 0.0152, recall of health-no-efficacy over health: 0.0142}
      strict, tuned: {auc of health over health-no-efficacy: 0.00736, recall of health-no-efficacy over health: 0.0141}
    H4:
      paper, as-published: {auc of health over health-no-senet: 0.0126}
      paper, tuned: {auc of health over health-no-senet: 0.0152}
      strict, tuned: {auc of health over health-no-senet: 0.00775}
    H5:
      paper, as-published: {auc of health over health-no-attention: 0.0124, auc of health-no-senet over health-no-both: 0.0126,
        auc of health-no-attention over health-no-both: 0.0126}
      paper, tuned: {auc of health over health-no-attention: 0.0151, auc of health-no-senet over health-no-both: 0.0152, auc of health-no-attention over health-no-both: 0.0152}
      strict, tuned: {auc of health over health-no-attention: 0.00771, auc of health-no-senet over health-no-both: 0.00789,
        auc of health-no-attention over health-no-both: 0.00789}
    H6:
      paper, as-published: {auc of health over wdl: 0.0125, auc of health over deepfm: 0.012, auc of health over nfm: 0.0117,
        auc of health over dcn: 0.0124, auc of health over fibinet: 0.0118, recall of health over wdl: 0.0265, recall of health over deepfm: 0.025,
        recall of health over nfm: 0.0241, recall of health over dcn: 0.0254, recall of health over fibinet: 0.0239}
      paper, tuned: {auc of health over wdl: 0.0148, auc of health over deepfm: 0.0151, auc of health over nfm: 0.0152, auc of health over dcn: 0.0152,
        auc of health over fibinet: 0.0152, recall of health over wdl: 0.0223, recall of health over deepfm: 0.0187, recall of health over nfm: 0.021,
        recall of health over dcn: 0.0179, recall of health over fibinet: 0.0186}
      strict, tuned: {auc of health over wdl: 0.00613, auc of health over deepfm: 0.0066, auc of health over nfm: 0.00668,
        auc of health over dcn: 0.0061, auc of health over fibinet: 0.00696, recall of health over wdl: 0.0, recall of health over deepfm: 0.00988,
        recall of health over nfm: 0.0091, recall of health over dcn: 0.0, recall of health over fibinet: 0.00867}
    H7:
      paper, as-published: {probe-auc at layer=decision over layer=embeddings: 0.014, probe-auc at layer=decision over layer=needs: 0.0138,
        probe-auc at layer=decision over layer=interest: 0.0126}
      paper, tuned: {probe-auc at layer=decision over layer=embeddings: 0.0144, probe-auc at layer=decision over layer=needs: 0.0144,
        probe-auc at layer=decision over layer=interest: 0.0142}
      strict, tuned: {probe-auc at layer=decision over layer=embeddings: 0.00528, probe-auc at layer=decision over layer=needs: 0.00528,
        probe-auc at layer=decision over layer=interest: 0.00543}
    H8:
      paper, as-published: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
      paper, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
      strict, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
    H9:
      paper, as-published: {diversity of health over health-no-attention: 0.0438}
      paper, tuned: {diversity of health over health-no-attention: 0.0436}
      strict, tuned: {diversity of health over health-no-attention: 0.0424}
- chapter: health
  name: simulated
  parameters: {data: simulated, profile: standard, repeats: 3, trials: 8, max_users: 3000, extras: H8}
  margins:
    H3:
      paper, as-published: {auc of health over health-no-efficacy: 0.00599, recall of health-no-efficacy over health: 0.0134}
      paper, tuned: {auc of health over health-no-efficacy: 0.00944, recall of health-no-efficacy over health: 0.00804}
      strict, tuned: {auc of health over health-no-efficacy: 0.00173, recall of health-no-efficacy over health: 0.0}
    H4:
      paper, as-published: {auc of health over health-no-senet: 0.00619}
      paper, tuned: {auc of health over health-no-senet: 0.00853}
      strict, tuned: {auc of health over health-no-senet: 0.000325}
    H5:
      paper, as-published: {auc of health over health-no-attention: 0.00645, auc of health-no-senet over health-no-both: 0.00658,
        auc of health-no-attention over health-no-both: 0.00658}
      paper, tuned: {auc of health over health-no-attention: 0.00914, auc of health-no-senet over health-no-both: 0.00927,
        auc of health-no-attention over health-no-both: 0.00927}
      strict, tuned: {auc of health over health-no-attention: 0.000889, auc of health-no-senet over health-no-both: 0.000965,
        auc of health-no-attention over health-no-both: 0.000965}
    H6:
      paper, as-published: {auc of health over wdl: 0.00754, auc of health over deepfm: 0.00446, auc of health over nfm: 0.00373,
        auc of health over dcn: 0.00675, auc of health over fibinet: 0.00451, recall of health over wdl: 0.0123, recall of health over deepfm: 0.0147,
        recall of health over nfm: 0.016, recall of health over dcn: 0.013, recall of health over fibinet: 0.0162}
      paper, tuned: {auc of health over wdl: 0.00903, auc of health over deepfm: 0.00923, auc of health over nfm: 0.00923,
        auc of health over dcn: 0.00932, auc of health over fibinet: 0.00964, recall of health over wdl: 0.008, recall of health over deepfm: 0.00785,
        recall of health over nfm: 0.00598, recall of health over dcn: 0.0101, recall of health over fibinet: 0.00495}
      strict, tuned: {auc of health over wdl: 0.00275, auc of health over deepfm: 0.00341, auc of health over nfm: 0.00263,
        auc of health over dcn: 0.00255, auc of health over fibinet: 0.00346, recall of health over wdl: 0.00464, recall of health over deepfm: 0.000146,
        recall of health over nfm: 0.000585, recall of health over dcn: 0.00216, recall of health over fibinet: 0.0}
    H7:
      paper, as-published: {probe-auc at layer=decision over layer=embeddings: 0.007, probe-auc at layer=decision over layer=needs: 0.00706,
        probe-auc at layer=decision over layer=interest: 0.00626}
      paper, tuned: {probe-auc at layer=decision over layer=embeddings: 0.00751, probe-auc at layer=decision over layer=needs: 0.00766,
        probe-auc at layer=decision over layer=interest: 0.00755}
      strict, tuned: {probe-auc at layer=decision over layer=embeddings: 0.025, probe-auc at layer=decision over layer=needs: 0.000134,
        probe-auc at layer=decision over layer=interest: 0.000119}
    H8:
      paper, as-published: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
      paper, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
      strict, tuned: {success of health over a random choice: 0.0517, success of health over wdl: 0.0517, success of health over deepfm: 0.0517,
        success of health over nfm: 0.0517, success of health over dcn: 0.0517, success of health over fibinet: 0.0517, success of health over health-no-efficacy: 0.0517}
    H9:
      paper, as-published: {diversity of health over health-no-attention: 0.0439}
      paper, tuned: {diversity of health over health-no-attention: 0.0442}
      strict, tuned: {diversity of health over health-no-attention: 0.0432}
- chapter: cprfa
  name: music
  parameters: {data: ./amazon, category: music, profile: standard, repeats: 5, trials: 8, extras: 'C4,C8'}
  margins:
    C1:
      paper, as-published: {acc over wnn: 0.0104, acc over lmt: 0.0163, acc over monomer: 0.0183, acc over bilstm: 0.00963,
        acc over encore: 0.0158}
      paper, tuned: {acc over wnn: 0.0106, acc over lmt: 0.0171, acc over monomer: 0.0186, acc over bilstm: 0.0213, acc over encore: 0.0174}
      strict, tuned: {acc over wnn: 0.00506, acc over lmt: 0.0138, acc over monomer: 0.0144, acc over bilstm: 0.0189, acc over encore: 0.0135}
    C2:
      paper, as-published: {precision@5 over wnn: 0.00341, precision@5 over lmt: 0.0052, precision@5 over monomer: 0.00535,
        precision@5 over bilstm: 0.00278, precision@5 over encore: 0.005, precision@10 over wnn: 0.000919, precision@10 over lmt: 0.00149,
        precision@10 over monomer: 0.00152, precision@10 over bilstm: 0.000694, precision@10 over encore: 0.00147}
      paper, tuned: {precision@5 over wnn: 0.00332, precision@5 over lmt: 0.00529, precision@5 over monomer: 0.00541, precision@5 over bilstm: 0.00569,
        precision@5 over encore: 0.00527, precision@10 over wnn: 0.000873, precision@10 over lmt: 0.00147, precision@10 over monomer: 0.00152,
        precision@10 over bilstm: 0.00154, precision@10 over encore: 0.0015}
      strict, tuned: {precision@5 over wnn: 0.000242, precision@5 over lmt: 0.000912, precision@5 over monomer: 0.000672,
        precision@5 over bilstm: 0.00154, precision@5 over encore: 0.000472, precision@10 over wnn: 0.000192, precision@10 over lmt: 0.000687,
        precision@10 over monomer: 0.000552, precision@10 over bilstm: 0.00128, precision@10 over encore: 0.000412}
    C4:
      paper, as-published: {acc of cprfa over cprfa-mt: 0.013}
      paper, tuned: {acc of cprfa over cprfa-mt: 0.0165}
      strict, tuned: {acc of cprfa over cprfa-mt: 0.0165}
    C7:
      paper, as-published: {acc over Music: 0.0}
      paper, tuned: {acc over Music: 0.0}
      strict, tuned: {acc over Music: 0.0}
    C8:
      paper, as-published: {30 more epochs gain under 0.005: 0.0, above chance after 30 epochs: 0.025}
- chapter: cprfa
  name: clothing
  parameters: {data: ./amazon, category: clothing, profile: standard, repeats: 5, trials: 8, max_links: 25000}
  margins:
    C1:
      paper, as-published: {acc over wnn: 0.0149, acc over lmt: 0.0214, acc over monomer: 0.0222, acc over bilstm: 0.0223,
        acc over encore: 0.0203}
      paper, tuned: {acc over wnn: 0.0149, acc over lmt: 0.0217, acc over monomer: 0.0225, acc over bilstm: 0.0226, acc over encore: 0.0211}
      strict, tuned: {acc over wnn: 0.0148, acc over lmt: 0.0213, acc over monomer: 0.0213, acc over bilstm: 0.0224, acc over encore: 0.0207}
    C2:
      paper, as-published: {precision@5 over wnn: 0.00726, precision@5 over lmt: 0.00915, precision@5 over monomer: 0.00926,
        precision@5 over bilstm: 0.00921, precision@5 over encore: 0.00881, precision@10 over wnn: 0.0019, precision@10 over lmt: 0.00219,
        precision@10 over monomer: 0.00222, precision@10 over bilstm: 0.00221, precision@10 over encore: 0.00216}
      paper, tuned: {precision@5 over wnn: 0.00731, precision@5 over lmt: 0.00924, precision@5 over monomer: 0.00934, precision@5 over bilstm: 0.00933,
        precision@5 over encore: 0.00903, precision@10 over wnn: 0.00195, precision@10 over lmt: 0.00225, precision@10 over monomer: 0.00227,
        precision@10 over bilstm: 0.00227, precision@10 over encore: 0.00223}
      strict, tuned: {precision@5 over wnn: 0.0036, precision@5 over lmt: 0.00555, precision@5 over monomer: 0.00505, precision@5 over bilstm: 0.00616,
        precision@5 over encore: 0.0033, precision@10 over wnn: 0.00259, precision@10 over lmt: 0.00431, precision@10 over monomer: 0.00404,
        precision@10 over bilstm: 0.00486, precision@10 over encore: 0.00272}
    C4:
      paper, as-published: {acc of cprfa over cprfa-mt: 0.0165}
      paper, tuned: {acc of cprfa over cprfa-mt: 0.0165}
      strict, tuned: {acc of cprfa over cprfa-mt: 0.0165}
    C7:
      paper, as-published: {acc over Music: 0.0}
      paper, tuned: {acc over Music: 0.0}
      strict, tuned: {acc over Music: 0.0}
    C8:
      paper, as-published: {30 more epochs gain under 0.005: 0.0, above chance after 30 epochs: 0.025}
- chapter: cprfa
  name: cell_phones
  parameters: {data: ./amazon, category: cell_phones, profile: standard, repeats: 5, trials: 8, max_links: 15000, extras: 'C4,C8'}
  margins:
    C1:
      paper, as-published: {acc over wnn: 0.00601, acc over lmt: 0.00414, acc over monomer: 0.0116, acc over bilstm: 0.00928,
        acc over encore: 0.0108}
      paper, tuned: {acc over wnn: 0.00594, acc over lmt: 0.0109, acc over monomer: 0.012, acc over bilstm: 0.0101, acc over encore: 0.0113}
      strict, tuned: {acc over wnn: 0.00412, acc over lmt: 0.00875, acc over monomer: 0.0085, acc over bilstm: 0.00792, acc over encore: 0.00781}
    C2:
      paper, as-published: {precision@5 over wnn: 0.00458, precision@5 over lmt: 0.00471, precision@5 over monomer: 0.00852,
        precision@5 over bilstm: 0.00681, precision@5 over encore: 0.00782, precision@10 over wnn: 0.00197, precision@10 over lmt: 0.00194,
        precision@10 over monomer: 0.00338, precision@10 over bilstm: 0.00296, precision@10 over encore: 0.00324}
      paper, tuned: {precision@5 over wnn: 0.00454, precision@5 over lmt: 0.00838, precision@5 over monomer: 0.00877, precision@5 over bilstm: 0.00749,
        precision@5 over encore: 0.00795, precision@10 over wnn: 0.002, precision@10 over lmt: 0.00338, precision@10 over monomer: 0.00347,
        precision@10 over bilstm: 0.00313, precision@10 over encore: 0.00334}
      strict, tuned: {precision@5 over wnn: 0.00137, precision@5 over lmt: 0.00215, precision@5 over monomer: 0.00214, precision@5 over bilstm: 0.00172,
        precision@5 over encore: 0.00149, precision@10 over wnn: 0.000991, precision@10 over lmt: 0.00175, precision@10 over monomer: 0.00181,
        precision@10 over bilstm: 0.00136, precision@10 over encore: 0.00121}
    C4:
      paper, as-published: {acc of cprfa over cprfa-mt: 0.0116}
      paper, tuned: {acc of cprfa over cprfa-mt: 0.0125}
      strict, tuned: {acc of cprfa over cprfa-mt: 0.00974}
    C7:
      paper, as-published: {acc over Music: 0.0}
      paper, tuned: {acc over Music: 0.0}
      strict, tuned: {acc over Music: 0.0}
    C8:
      paper, as-published: {30 more epochs gain under 0.005: 0.0, above chance after 30 epochs: 0.025}
- chapter: cprfa
  name: mango
  parameters: {data: mango.zip, profile: standard, repeats: 5, trials: 8, max_links: 10000, extras: 'C3,C5'}
  margins:
    C1:
      paper, as-published: {acc over wnn: 0.00686, acc over lmt: 0.0138, acc over monomer: 0.00136, acc over bilstm: 0.0147,
        acc over encore: 0.0135, acc over wnn-image: 0.00603, acc over lmt-image: 0.0141, acc over monomer-image: 0.000426}
      paper, tuned: {acc over wnn: 0.00698, acc over lmt: 0.0185, acc over monomer: 0.0131, acc over bilstm: 0.015, acc over encore: 0.0154,
        acc over wnn-image: 0.00645, acc over lmt-image: 0.0156, acc over monomer-image: 0.0125}
      strict, tuned: {acc over wnn: 0.0019, acc over lmt: 0.00562, acc over monomer: 0.006, acc over bilstm: 0.00529, acc over encore: 0.00641,
        acc over wnn-image: 0.00102, acc over lmt-image: 0.00513, acc over monomer-image: 0.00602}
    C2:
      paper, as-published: {precision@5 over wnn: 0.00399, precision@5 over lmt: 0.00729, precision@5 over monomer: 0.00309,
        precision@5 over bilstm: 0.00689, precision@5 over encore: 0.00635, precision@5 over wnn-image: 0.00372, precision@5 over lmt-image: 0.00767,
        precision@5 over monomer-image: 0.00137, precision@10 over wnn: 0.00173, precision@10 over lmt: 0.00289, precision@10 over monomer: 0.00135,
        precision@10 over bilstm: 0.00284, precision@10 over encore: 0.00258, precision@10 over wnn-image: 0.0016, precision@10 over lmt-image: 0.003,
        precision@10 over monomer-image: 0.000509}
      paper, tuned: {precision@5 over wnn: 0.00431, precision@5 over lmt: 0.00852, precision@5 over monomer: 0.00662, precision@5 over bilstm: 0.00709,
        precision@5 over encore: 0.00715, precision@5 over wnn-image: 0.00399, precision@5 over lmt-image: 0.00792, precision@5 over monomer-image: 0.00648,
        precision@10 over wnn: 0.00183, precision@10 over lmt: 0.00335, precision@10 over monomer: 0.00266, precision@10 over bilstm: 0.00282,
        precision@10 over encore: 0.00292, precision@10 over wnn-image: 0.00174, precision@10 over lmt-image: 0.00312, precision@10 over monomer-image: 0.00257}
      strict, tuned: {precision@5 over wnn: 0.000297, precision@5 over lmt: 0.00155, precision@5 over monomer: 0.00147, precision@5 over bilstm: 0.000507,
        precision@5 over encore: 0.00144, precision@5 over wnn-image: 0.000237, precision@5 over lmt-image: 0.00116, precision@5 over monomer-image: 0.00134,
        precision@10 over wnn: 0.000257, precision@10 over lmt: 0.00129, precision@10 over monomer: 0.00129, precision@10 over bilstm: 0.000512,
        precision@10 over encore: 0.00115, precision@10 over wnn-image: 0.000232, precision@10 over lmt-image: 0.00104, precision@10 over monomer-image: 0.00111}
    C3:
      paper, as-published: {acc of cprfa-ta over cprfa-ma: 0.00918}
      paper, tuned: {acc of cprfa-ta over cprfa-ma: 0.0132}
      strict, tuned: {acc of cprfa-ta over cprfa-ma: 0.00671}
    C4:
      paper, as-published: {acc of cprfa over cprfa-mt: 0.0136}
      paper, tuned: {acc of cprfa over cprfa-mt: 0.0138}
      strict, tuned: {acc of cprfa over cprfa-mt: 0.00716}
    C5:
      paper, as-published: {acc of cprfa over cprfa-ta: 0.00798, acc of cprfa over cprfa-ma: 0.00918}
      paper, tuned: {acc of cprfa over cprfa-ta: 0.01, acc of cprfa over cprfa-ma: 0.0132}
      strict, tuned: {acc of cprfa over cprfa-ta: 0.00544, acc of cprfa over cprfa-ma: 0.00671}
    C7:
      paper, as-published: {acc over Music: 0.0}
      paper, tuned: {acc over Music: 0.0}
      strict, tuned: {acc over Music: 0.0}
    C8:
      paper, as-published: {30 more epochs gain under 0.005: 0.0, above chance after 30 epochs: 0.025}
- chapter: cprfa
  name: ikea
  parameters: {data: ikea.zip, profile: standard, repeats: 5, trials: 8, max_links: 12000, extras: 'C3,C5'}
  margins:
    C1:
      paper, as-published: {acc over wnn: 0.00469, acc over lmt: 0.0208, acc over monomer: 0.000754, acc over bilstm: 0.0206,
        acc over encore: 0.0191, acc over wnn-image: 0.00312, acc over lmt-image: 0.02, acc over monomer-image: 0.000579}
      paper, tuned: {acc over wnn: 0.0051, acc over lmt: 0.0235, acc over monomer: 0.02, acc over bilstm: 0.0217, acc over encore: 0.0214,
        acc over wnn-image: 0.00315, acc over lmt-image: 0.0231, acc over monomer-image: 0.0193}
      strict, tuned: {acc over wnn: 0.00297, acc over lmt: 0.0093, acc over monomer: 0.00938, acc over bilstm: 0.00851, acc over encore: 0.00798,
        acc over wnn-image: 0.00124, acc over lmt-image: 0.00663, acc over monomer-image: 0.00582}
    C2:
      paper, as-published: {precision@5 over wnn: 0.00341, precision@5 over lmt: 0.0119, precision@5 over monomer: 0.00095,
        precision@5 over bilstm: 0.0116, precision@5 over encore: 0.0107, precision@5 over wnn-image: 0.0028, precision@5 over lmt-image: 0.0116,
        precision@5 over monomer-image: 0.000655, precision@10 over wnn: 0.00104, precision@10 over lmt: 0.00345, precision@10 over monomer: 0.000405,
        precision@10 over bilstm: 0.00335, precision@10 over encore: 0.00318, precision@10 over wnn-image: 0.00089, precision@10 over lmt-image: 0.00336,
        precision@10 over monomer-image: 0.000324}
      paper, tuned: {precision@5 over wnn: 0.00361, precision@5 over lmt: 0.0124, precision@5 over monomer: 0.0113, precision@5 over bilstm: 0.0118,
        precision@5 over encore: 0.0115, precision@5 over wnn-image: 0.00258, precision@5 over lmt-image: 0.0123, precision@5 over monomer-image: 0.0111,
        precision@10 over wnn: 0.00113, precision@10 over lmt: 0.0037, precision@10 over monomer: 0.0034, precision@10 over bilstm: 0.00353,
        precision@10 over encore: 0.00347, precision@10 over wnn-image: 0.000852, precision@10 over lmt-image: 0.00368, precision@10 over monomer-image: 0.00335}
      strict, tuned: {precision@5 over wnn: 0.00204, precision@5 over lmt: 0.00201, precision@5 over monomer: 0.00235, precision@5 over bilstm: 0.0017,
        precision@5 over encore: 0.00133, precision@5 over wnn-image: 0.000843, precision@5 over lmt-image: 0.00175, precision@5 over monomer-image: 0.0014,
        precision@10 over wnn: 0.00129, precision@10 over lmt: 0.00177, precision@10 over monomer: 0.00217, precision@10 over bilstm: 0.00152,
        precision@10 over encore: 0.00132, precision@10 over wnn-image: 0.000558, precision@10 over lmt-image: 0.00162, precision@10 over monomer-image: 0.00148}
    C3:
      paper, as-published: {acc of cprfa-ta over cprfa-ma: 0.00458}
      paper, tuned: {acc of cprfa-ta over cprfa-ma: 0.0206}
      strict, tuned: {acc of cprfa-ta over cprfa-ma: 0.00643}
    C4:
      paper, as-published: {acc of cprfa over cprfa-mt: 0.0165}
      paper, tuned: {acc of cprfa over cprfa-mt: 0.0165}
      strict, tuned: {acc of cprfa over cprfa-mt: 0.00909}
    C5:
      paper, as-published: {acc of cprfa over cprfa-ta: 0.00424, acc of cprfa over cprfa-ma: 0.00458}
      paper, tuned: {acc of cprfa over cprfa-ta: 0.019, acc of cprfa over cprfa-ma: 0.0206}
      strict, tuned: {acc of cprfa over cprfa-ta: 0.0089, acc of cprfa over cprfa-ma: 0.00643}
    C7:
      paper, as-published: {acc over Music: 0.0}
      paper, tuned: {acc over Music: 0.0}
      strict, tuned: {acc over Music: 0.0}
    C8:
      paper, as-published: {30 more epochs gain under 0.005: 0.0, above chance after 30 epochs: 0.025}
- chapter: dae
  name: ml-1m
  parameters: {data: ml-1m.zip, profile: standard, repeats: 5, trials: 8}
  margins:
    D1:
      paper, as-published: {rmse below user-knn at 10 iterations: 0.00326, rmse below user-knn at 20 iterations: 0.00326,
        rmse below user-knn at 30 iterations: 0.00326, rmse below user-knn at 40 iterations: 0.00326, rmse below user-knn at 50 iterations: 0.00326,
        rmse below item-knn at 10 iterations: 0.00326, rmse below item-knn at 20 iterations: 0.00326, rmse below item-knn at 30 iterations: 0.00326,
        rmse below item-knn at 40 iterations: 0.00326, rmse below item-knn at 50 iterations: 0.00326, rmse below svd at 10 iterations: 0.00326,
        rmse below svd at 20 iterations: 0.00326, rmse below svd at 30 iterations: 0.00326, rmse below svd at 40 iterations: 0.00326,
        rmse below svd at 50 iterations: 0.00326, rmse below ae at 10 iterations: 0.00326, rmse below ae at 20 iterations: 0.00326,
        rmse below ae at 30 iterations: 0.00326, rmse below ae at 40 iterations: 0.00326, rmse below ae at 50 iterations: 0.00326}
      paper, tuned: {rmse below user-knn at 10 iterations: 0.00326, rmse below user-knn at 20 iterations: 0.00326, rmse below user-knn at 30 iterations: 0.00326,
        rmse below user-knn at 40 iterations: 0.00326, rmse below user-knn at 50 iterations: 0.00326, rmse below item-knn at 10 iterations: 0.00326,
        rmse below item-knn at 20 iterations: 0.00326, rmse below item-knn at 30 iterations: 0.00326, rmse below item-knn at 40 iterations: 0.00326,
        rmse below item-knn at 50 iterations: 0.00326, rmse below svd at 10 iterations: 0.00326, rmse below svd at 20 iterations: 0.00326,
        rmse below svd at 30 iterations: 0.00326, rmse below svd at 40 iterations: 0.00326, rmse below svd at 50 iterations: 0.00326,
        rmse below ae at 10 iterations: 0.00326, rmse below ae at 20 iterations: 0.00326, rmse below ae at 30 iterations: 0.00326,
        rmse below ae at 40 iterations: 0.00326, rmse below ae at 50 iterations: 0.00326}
      strict, tuned: {rmse below user-knn at 10 iterations: 0.0021, rmse below user-knn at 20 iterations: 0.0021, rmse below user-knn at 30 iterations: 0.0021,
        rmse below user-knn at 40 iterations: 0.0021, rmse below user-knn at 50 iterations: 0.0021, rmse below item-knn at 10 iterations: 0.0021,
        rmse below item-knn at 20 iterations: 0.0021, rmse below item-knn at 30 iterations: 0.0021, rmse below item-knn at 40 iterations: 0.0021,
        rmse below item-knn at 50 iterations: 0.0021, rmse below svd at 10 iterations: 0.0021, rmse below svd at 20 iterations: 0.0021,
        rmse below svd at 30 iterations: 0.0021, rmse below svd at 40 iterations: 0.0021, rmse below svd at 50 iterations: 0.0021,
        rmse below ae at 10 iterations: 0.0021, rmse below ae at 20 iterations: 0.0021, rmse below ae at 30 iterations: 0.0021,
        rmse below ae at 40 iterations: 0.0021, rmse below ae at 50 iterations: 0.0021}
    D2:
      paper, as-published: {recall@50 over user-knn: 0.0022, recall@100 over user-knn: 0.00446, recall@150 over user-knn: 0.0066,
        recall@200 over user-knn: 0.00863, recall@250 over user-knn: 0.0105, recall@300 over user-knn: 0.0123, recall@50 over item-knn: 0.00372,
        recall@100 over item-knn: 0.0062, recall@150 over item-knn: 0.00822, recall@200 over item-knn: 0.0101, recall@250 over item-knn: 0.0117,
        recall@300 over item-knn: 0.0132, recall@50 over svd: 0.00526, recall@100 over svd: 0.00804, recall@150 over svd: 0.0103,
        recall@200 over svd: 0.0121, recall@250 over svd: 0.0138, recall@300 over svd: 0.0152, recall@50 over ae: 0.00764,
        recall@100 over ae: 0.012, recall@150 over ae: 0.0154, recall@200 over ae: 0.0181, recall@250 over ae: 0.0204, recall@300 over ae: 0.0223}
      paper, tuned: {recall@50 over user-knn: 0.0185, recall@100 over user-knn: 0.0253, recall@150 over user-knn: 0.0293,
        recall@200 over user-knn: 0.0322, recall@250 over user-knn: 0.0344, recall@300 over user-knn: 0.0361, recall@50 over item-knn: 0.0174,
        recall@100 over item-knn: 0.0242, recall@150 over item-knn: 0.0286, recall@200 over item-knn: 0.0318, recall@250 over item-knn: 0.0342,
        recall@300 over item-knn: 0.0361, recall@50 over svd: 0.0181, recall@100 over svd: 0.0254, recall@150 over svd: 0.0299,
        recall@200 over svd: 0.033, recall@250 over svd: 0.0353, recall@300 over svd: 0.0371, recall@50 over ae: 0.0195, recall@100 over ae: 0.0264,
        recall@150 over ae: 0.0306, recall@200 over ae: 0.0335, recall@250 over ae: 0.0356, recall@300 over ae: 0.0372}
      strict, tuned: {recall@50 over user-knn: 0.00995, recall@100 over user-knn: 0.0157, recall@150 over user-knn: 0.0197,
        recall@200 over user-knn: 0.0229, recall@250 over user-knn: 0.0255, recall@300 over user-knn: 0.0275, recall@50 over item-knn: 0.00896,
        recall@100 over item-knn: 0.0143, recall@150 over item-knn: 0.0184, recall@200 over item-knn: 0.0214, recall@250 over item-knn: 0.0238,
        recall@300 over item-knn: 0.0261, recall@50 over svd: 0.0113, recall@100 over svd: 0.0173, recall@150 over svd: 0.0216,
        recall@200 over svd: 0.025, recall@250 over svd: 0.0276, recall@300 over svd: 0.03, recall@50 over ae: 0.0105, recall@100 over ae: 0.0161,
        recall@150 over ae: 0.0201, recall@200 over ae: 0.0233, recall@250 over ae: 0.0259, recall@300 over ae: 0.0281}
    D3:
      paper, as-published: {rmse below dae-no-noise: 0.00326, reconstruction-rmse below dae-no-noise: 0.00326}
      paper, tuned: {rmse below dae-no-noise: 0.00326, reconstruction-rmse below dae-no-noise: 0.00326}
      strict, tuned: {rmse below dae-no-noise: 0.0021, reconstruction-rmse below dae-no-noise: 0.0021}
    D4:
      cold, tuned: {new-user rmse below dae-no-side: 0.00326, new-item rmse below dae-no-side: 0.00326}
- chapter: dae
  name: ml-100k
  parameters: {data: ml-100k.zip, profile: standard, repeats: 3, trials: 8, extras: none}
  margins:
    D1:
      paper, as-published: {rmse below user-knn at 10 iterations: 0.0025, rmse below user-knn at 20 iterations: 0.0025, rmse below user-knn at 30 iterations: 0.0025,
        rmse below user-knn at 40 iterations: 0.0025, rmse below user-knn at 50 iterations: 0.0025, rmse below item-knn at 10 iterations: 0.0025,
        rmse below item-knn at 20 iterations: 0.0025, rmse below item-knn at 30 iterations: 0.0025, rmse below item-knn at 40 iterations: 0.0025,
        rmse below item-knn at 50 iterations: 0.0025, rmse below svd at 10 iterations: 0.0025, rmse below svd at 20 iterations: 0.0025,
        rmse below svd at 30 iterations: 0.0025, rmse below svd at 40 iterations: 0.0025, rmse below svd at 50 iterations: 0.0025,
        rmse below ae at 10 iterations: 0.0025, rmse below ae at 20 iterations: 0.0025, rmse below ae at 30 iterations: 0.0025,
        rmse below ae at 40 iterations: 0.0025, rmse below ae at 50 iterations: 0.0025}
      paper, tuned: {rmse below user-knn at 10 iterations: 0.0025, rmse below user-knn at 20 iterations: 0.0025, rmse below user-knn at 30 iterations: 0.0025,
        rmse below user-knn at 40 iterations: 0.0025, rmse below user-knn at 50 iterations: 0.0025, rmse below item-knn at 10 iterations: 0.0025,
        rmse below item-knn at 20 iterations: 0.0025, rmse below item-knn at 30 iterations: 0.0025, rmse below item-knn at 40 iterations: 0.0025,
        rmse below item-knn at 50 iterations: 0.0025, rmse below svd at 10 iterations: 0.0025, rmse below svd at 20 iterations: 0.0025,
        rmse below svd at 30 iterations: 0.0025, rmse below svd at 40 iterations: 0.0025, rmse below svd at 50 iterations: 0.0025,
        rmse below ae at 10 iterations: 0.0025, rmse below ae at 20 iterations: 0.0025, rmse below ae at 30 iterations: 0.0025,
        rmse below ae at 40 iterations: 0.0025, rmse below ae at 50 iterations: 0.0025}
      strict, tuned: {rmse below user-knn at 10 iterations: 0.00115, rmse below user-knn at 20 iterations: 0.00115, rmse below user-knn at 30 iterations: 0.00115,
        rmse below user-knn at 40 iterations: 0.00115, rmse below user-knn at 50 iterations: 0.00115, rmse below item-knn at 10 iterations: 0.00115,
        rmse below item-knn at 20 iterations: 0.00115, rmse below item-knn at 30 iterations: 0.00115, rmse below item-knn at 40 iterations: 0.00115,
        rmse below item-knn at 50 iterations: 0.00115, rmse below svd at 10 iterations: 0.00115, rmse below svd at 20 iterations: 0.00115,
        rmse below svd at 30 iterations: 0.00115, rmse below svd at 40 iterations: 0.00115, rmse below svd at 50 iterations: 0.00115,
        rmse below ae at 10 iterations: 0.00115, rmse below ae at 20 iterations: 0.00115, rmse below ae at 30 iterations: 0.00115,
        rmse below ae at 40 iterations: 0.00115, rmse below ae at 50 iterations: 0.00115}
    D2:
      paper, as-published: {recall@50 over user-knn: 0.00386, recall@100 over user-knn: 0.00795, recall@150 over user-knn: 0.0113,
        recall@200 over user-knn: 0.0144, recall@250 over user-knn: 0.0172, recall@300 over user-knn: 0.0199, recall@50 over item-knn: 0.00559,
        recall@100 over item-knn: 0.00942, recall@150 over item-knn: 0.0125, recall@200 over item-knn: 0.0151, recall@250 over item-knn: 0.0175,
        recall@300 over item-knn: 0.0195, recall@50 over svd: 0.00709, recall@100 over svd: 0.0109, recall@150 over svd: 0.014,
        recall@200 over svd: 0.017, recall@250 over svd: 0.0197, recall@300 over svd: 0.0221, recall@50 over ae: 0.0123, recall@100 over ae: 0.0182,
        recall@150 over ae: 0.0226, recall@200 over ae: 0.026, recall@250 over ae: 0.0286, recall@300 over ae: 0.0306}
      paper, tuned: {recall@50 over user-knn: 0.0248, recall@100 over user-knn: 0.0325, recall@150 over user-knn: 0.0367,
        recall@200 over user-knn: 0.0396, recall@250 over user-knn: 0.0417, recall@300 over user-knn: 0.0433, recall@50 over item-knn: 0.0248,
        recall@100 over item-knn: 0.033, recall@150 over item-knn: 0.0375, recall@200 over item-knn: 0.0403, recall@250 over item-knn: 0.0425,
        recall@300 over item-knn: 0.044, recall@50 over svd: 0.0257, recall@100 over svd: 0.0337, recall@150 over svd: 0.0381,
        recall@200 over svd: 0.041, recall@250 over svd: 0.0429, recall@300 over svd: 0.0444, recall@50 over ae: 0.0257, recall@100 over ae: 0.0339,
        recall@150 over ae: 0.0382, recall@200 over ae: 0.041, recall@250 over ae: 0.0429, recall@300 over ae: 0.0443}
      strict, tuned: {recall@50 over user-knn: 0.0133, recall@100 over user-knn: 0.0203, recall@150 over user-knn: 0.0255,
        recall@200 over user-knn: 0.0291, recall@250 over user-knn: 0.0325, recall@300 over user-knn: 0.035, recall@50 over item-knn: 0.0114,
        recall@100 over item-knn: 0.0186, recall@150 over item-knn: 0.0235, recall@200 over item-knn: 0.0266, recall@250 over item-knn: 0.0292,
        recall@300 over item-knn: 0.0325, recall@50 over svd: 0.0152, recall@100 over svd: 0.0221, recall@150 over svd: 0.0264,
        recall@200 over svd: 0.0294, recall@250 over svd: 0.0326, recall@300 over svd: 0.0345, recall@50 over ae: 0.0132,
        recall@100 over ae: 0.0198, recall@150 over ae: 0.0239, recall@200 over ae: 0.0278, recall@250 over ae: 0.0311, recall@300 over ae: 0.0334}
    D3:
      paper, as-published: {rmse below dae-no-noise: 0.0025, reconstruction-rmse below dae-no-noise: 0.0025}
      paper, tuned: {rmse below dae-no-noise: 0.0025, reconstruction-rmse below dae-no-noise: 0.0025}
      strict, tuned: {rmse below dae-no-noise: 0.00115, reconstruction-rmse below dae-no-noise: 0.00115}
    D4:
      cold, tuned: {new-user rmse below dae-no-side: 0.0025, new-item rmse below dae-no-side: 0.0025}
- chapter: word2vec
  name: lastfm
  parameters: {data: ./lastfm, profile: standard, repeats: 5, trials: 8}
  margins:
    W2:
      paper, as-published: {f1@5 at window=6 over window=2: 0.00165, f1@5 at window=6 over window=10: 0.00237}
      paper, tuned: {f1@5 at window=6 over window=2: 0.00171, f1@5 at window=6 over window=10: 0.00228}
      strict, tuned: {f1@5 at window=6 over window=2: 0.00191, f1@5 at window=6 over window=10: 0.00246}
    W3:
      paper, as-published: {f1@5 at dimensions=150 over dimensions=50: 0.00218, f1@5 at dimensions=best over dimensions=300: 0.00225}
      paper, tuned: {f1@5 at dimensions=150 over dimensions=50: 0.00216, f1@5 at dimensions=best over dimensions=300: 0.00226}
      strict, tuned: {f1@5 at dimensions=150 over dimensions=50: 0.00235, f1@5 at dimensions=best over dimensions=300: 0.00249}
    W4:
      paper, as-published: {same-artist@10 over shuffled artists: 1.55e-05}
      paper, tuned: {same-artist@10 over shuffled artists: 1.25e-05}
      strict, tuned: {same-artist@10 over shuffled artists: 1.6e-05}
    W5:
      paper, as-published: {mrr@5 over session-pop: 0.00114, mrr@10 over session-pop: 0.00123, mrr@15 over session-pop: 0.00125,
        mrr@20 over session-pop: 0.00125, mrr@5 over item-knn: 0.00615, mrr@10 over item-knn: 0.00646, mrr@15 over item-knn: 0.00656,
        mrr@20 over item-knn: 0.00662, mrr@5 over bpr: 0.00451, mrr@10 over bpr: 0.00476, mrr@15 over bpr: 0.00484, mrr@20 over bpr: 0.00487}
      paper, tuned: {mrr@5 over session-pop: 0.00114, mrr@10 over session-pop: 0.00123, mrr@15 over session-pop: 0.00125,
        mrr@20 over session-pop: 0.00125, mrr@5 over item-knn: 0.00841, mrr@10 over item-knn: 0.00865, mrr@15 over item-knn: 0.00872,
        mrr@20 over item-knn: 0.00875, mrr@5 over bpr: 0.00451, mrr@10 over bpr: 0.00476, mrr@15 over bpr: 0.00484, mrr@20 over bpr: 0.00487}
      strict, tuned: {mrr@5 over session-pop: 0.00071, mrr@10 over session-pop: 0.000754, mrr@15 over session-pop: 0.000762,
        mrr@20 over session-pop: 0.000763, mrr@5 over item-knn: 0.00718, mrr@10 over item-knn: 0.00743, mrr@15 over item-knn: 0.00749,
        mrr@20 over item-knn: 0.00751, mrr@5 over bpr: 0.0043, mrr@10 over bpr: 0.00456, mrr@15 over bpr: 0.00463, mrr@20 over bpr: 0.00466}
    W6:
      paper, as-published: {mrr@20 over word2vec-joined: 0.00466, mrr@20 over word2vec-unsplit: 0.00457}
      paper, tuned: {mrr@20 over word2vec-joined: 0.00495, mrr@20 over word2vec-unsplit: 0.00511}
      strict, tuned: {mrr@20 over word2vec-joined: 0.00498, mrr@20 over word2vec-unsplit: 0.00482}
- chapter: word2vec
  name: radio-playlists
  parameters: {data: radio-playlists.zip, profile: standard, repeats: 5, trials: 8, extras: 'W2,W3'}
  margins:
    W2:
      paper, as-published: {f1@5 at window=6 over window=2: 0.000397, f1@5 at window=6 over window=10: 0.00036}
      paper, tuned: {f1@5 at window=6 over window=2: 0.000621, f1@5 at window=6 over window=10: 0.000854}
    W3:
      paper, as-published: {f1@5 at dimensions=150 over dimensions=50: 0.000419, f1@5 at dimensions=best over dimensions=300: 0.000354}
      paper, tuned: {f1@5 at dimensions=150 over dimensions=50: 0.000766, f1@5 at dimensions=best over dimensions=300: 0.000708}
    W4:
      paper, as-published: {same-artist@10 over shuffled artists: 4.17e-05, shared-tags@10 over shuffled tags: 0.00318}
      paper, tuned: {same-artist@10 over shuffled artists: 3.92e-05, shared-tags@10 over shuffled tags: 0.00319}
    W5:
      paper, as-published: {mrr@5 over session-pop: 0.000331, mrr@10 over session-pop: 0.000382, mrr@15 over session-pop: 0.000419,
        mrr@20 over session-pop: 0.000443, mrr@5 over item-knn: 0.00196, mrr@10 over item-knn: 0.00224, mrr@15 over item-knn: 0.00237,
        mrr@20 over item-knn: 0.00245, mrr@5 over bpr: 0.000954, mrr@10 over bpr: 0.00116, mrr@15 over bpr: 0.00127, mrr@20 over bpr: 0.00133}
      paper, tuned: {mrr@5 over session-pop: 0.000331, mrr@10 over session-pop: 0.000382, mrr@15 over session-pop: 0.000419,
        mrr@20 over session-pop: 0.000443, mrr@5 over item-knn: 0.00223, mrr@10 over item-knn: 0.00254, mrr@15 over item-knn: 0.00268,
        mrr@20 over item-knn: 0.00278, mrr@5 over bpr: 0.00124, mrr@10 over bpr: 0.00148, mrr@15 over bpr: 0.0016, mrr@20 over bpr: 0.00166}
