"""The names of Gold's own files in a run folder."""

BUTTONS, SAVES, KEYFRAMES = "buttons.jsonl", "saves", "keyframes"
# The user's own save, if the run began from one. Its number makes every branch copy it.
BATTERY = f"{SAVES}/000000.sav"
