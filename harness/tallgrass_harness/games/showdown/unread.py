"""What a model that `tallgrass distil` trains on Showdown leaves unread. It goes into run.json.

A pattern that no longer fits the wording only makes that model's prompts longer.
"""

# One of the opponent's attacks, unless it has priority.
_ATTACK = r'"\p{Lu}[^"(]*(?:\(not seen\))?":'
_MOVE = r'\p{Lu}[^ ,;"\\]*' + r'(?: (?!on entry)[^ ,;"\\]+)?' * 2

UNREAD_DETAILS = {
    "unread": [
        # The options already say what these come to.
        *("your team", "your bench", "their bench", "last turns", "turn", "your plan"),
        *("each turn", "its boost"),
        # Narrowed, so that they still hold beside a game with other fields of these names.
        {"field": "battle", "starts_with": '"Pokémon Showdown'},
        {"field": "yours", "starts_with": "{"},
        {"field": "opponent", "starts_with": "{"},
        # Of its attacks, all but the strongest one's damage. Those with priority stay whole.
        {"text": rf'(?<=%"),{_ATTACK}"[0-9][^"]*"'},
        {"text": rf'{_ATTACK}(?="[0-9])'},
        # The fainted, and healing that has not been seen.
        {"text": r'"(?:\p{Lu}[^"]*":"fainted|its healing":"[^"(]*\(not seen[^"]*)"'},
        # Match-ups by type, which the damage has in it.
        {"text": r"(?<=[ \"])(?:hits it |is hit )?[0-9][0-9.]*x(?=[,;\\])"},
        # Who comes in, which the numbers describe.
        {"text": r'"Switch to [A-Z][-a-z][^"\\]*'},
        # Words that the rest implies.
        {"text": r"(?<!, )takes (?=[0-9]+[-%])"},
        {"text": r" \([0-9]+ to about [0-9]+\)"},
        {"text": r'"(?:outlook":|speed":|its attacks on you":|Use (?=[A-Z][-a-z]))'},
        {"text": r"; KO in [-0-9]+"},
        # Of a range, its upper end and the move that deals it.
        {"text": r"(?<=[0-9])-[0-9]+(?=%)"},
        {"text": rf"% (?:from|with) {_MOVE}(?: on entry)?"},
        {"symbols": True},
    ],
    "quantities": [
        *("deals ", "takes ", "hazards take ", "heals ", "Attack +", "Atk +", "Speed +"),
        *("HP ", 'yours now":"HP ', 'opponent now":"HP '),
    ],
}
