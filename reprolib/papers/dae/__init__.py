"""Wu, Lu and Liu (2018): two denoising autoencoders for ratings."""
