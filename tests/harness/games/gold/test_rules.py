"""What the play loop does with the options that a rule sets aside."""

from dataclasses import replace

from tests.support.runs import Climb, play


class Barred(Climb):
    def __init__(self, *labels):
        super().__init__(1)
        self._aside = dict.fromkeys(labels, "too far")

    def next(self):
        return replace(super().next(), set_aside=self._aside)


def test_the_loop_takes_the_next_most_probable_option_and_logs_the_rule(tmp_path):
    _, lines, summary = play(tmp_path, Barred("Climb 3"), max_decisions=30)
    for line in lines:
        shares = line["answers"]["action"]["probabilities"]
        first, second, _ = sorted(shares, key=shares.get, reverse=True)
        assert (line["taken"], line["rule"]) == (
            (second, "too far") if first == "Climb 3" else (first, None)
        )
    assert 0 < summary["rule_decisions"] < 30
