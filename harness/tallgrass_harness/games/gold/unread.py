"""What a model that `tallgrass distil` trains on Gold leaves unread. It goes into run.json.

A pattern that no longer fits the wording only makes that model's prompts longer.
"""

_PROSE = ("you are playing", "chapter", "goal", "note", "priorities", "advised, not required")
_MINOR_FACTS = ("time", "badges", "bag", "money", "place", "going in circles")
# Other facts say as much.
_REPEATED = ("levels", "wild Pokémon", "other wild Pokémon", "asked")

UNREAD_DETAILS = {
    "unread": [
        *_PROSE,
        *_MINOR_FACTS,
        *_REPEATED,
        # What was said, unless a question follows from it. That question is its last sentence.
        {"field": "text", "followed_by": r'\}\](?!,"the game asks":"“)'},
        {"text": r'“[^"]*'},
        # The last action, unless it was a switch or a question follows from it.
        {"text": r'"recent":\[\{(?!"did":"Switch)[^\]]*\](?!,"the game asks"|,"screen")'},
        # Members far behind the strongest, and of the others all but the name and level.
        {"text": r'"[^",]+, level [0-9]+, [a-z/]+, [0-9]+ HP(?:, holds [^";]*)?"'},
        {"text": r', [a-z/]+, [0-9]+ HP[^"]*'},
        # Moves with ten PP or more.
        {"text": r' (?!HP )\p{Lu}[^0-9,;:"]*[0-9][0-9]/[0-9]+'},
        # Of a way, all but its purpose and length.
        {"text": r"the way to [^(;]*\("},
        # Counts of what was done, is left or is paid.
        {"text": r"\bdone (?:once|[0-9]+ times)"},
        {"text": r'"[0-9]+ (?:left|each)(?=\\)'},
        # Words that the rest implies.
        {"text": r' (?:is level [^"]*|PP left:|exits? away|so you cannot run[^"]*)'},
        {"text": r'"(?:walkthrough|party|until|battle(?=":"against))":'},
        {"text": r'"(?:Use|Switch to) (?=[A-Z][A-Z])'},
        {"symbols": True},
    ],
    # The cartridge's sentences must stay out of a vocabulary that may be published.
    "quoted": ["screen", "text"],
    # Advice that names an option, or the opponent.
    "matched": ["the PC", "lead", "weaken and catch", "do the first of these that is offered"],
    "numbered": ["ROUTE"],
    "quantities": ["level ", "HP ", "/", "HP bar at "],
}
