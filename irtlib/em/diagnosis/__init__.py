"""EM for the DINA, DINO and G-DINA models. Their rules are in `models.py`."""
