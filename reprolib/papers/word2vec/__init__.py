"""Word2Vec on listening sessions: which track comes next?"""
