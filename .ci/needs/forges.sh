# Gitea, which a test starts on loopback.
conda gitea gitea
