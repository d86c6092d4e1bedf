import pytest

from tallgrass import Choice, InputError, Noul, Request, Score
from tallgrass_server.gateway.hosted import HostedModel
from tallgrass_server.ledger.tab import MeteredEngine
from tallgrass_server.lineup import Lineup, Wanted
from tallgrass_server.models.catalogue import Temperatures
from tallgrass_server.models.instruction import OWN_INSTRUCTION
from tallgrass_server.prompt.compiler import Compiler
from tests.support.tiny_models import PlainModel

pytestmark = pytest.mark.anyio
FAST, STRONG = "gemma-sliding", "llama"


@pytest.fixture
def host(models):
    def make(threshold):
        pair = (str(models[FAST]), str(models[STRONG]))
        lineup = Lineup(Wanted([], "auto", {"cache_mib": 0}, None, pair, threshold))
        return lineup.host({name: settings.load() for name, settings in lineup.settings.items()})

    return make


async def test_only_unsure_questions_move_to_the_strong_model(host):
    hosted = host(0.8)
    request = Request(
        "s", {"unsure": Choice(["a", "b", "c", "d"]), "sure": Score(["one"]), "n": Noul()}
    )
    reply = await hosted["cascade"].score(request)
    fast, strong = await hosted[FAST].score(request), await hosted[STRONG].score(request)
    assert next(iter(hosted)) == reply.model == "cascade"
    assert [(n, a.model) for n, a in reply.answers.items()] == [
        ("unsure", STRONG),
        ("sure", FAST),
        ("n", STRONG),
    ]
    assert reply.nouls["n"].noul == pytest.approx(strong.nouls["n"].noul, abs=1e-5)
    assert reply.usage.billed_tokens == fast.usage.billed_tokens
    assert reply.usage.computed_tokens > fast.usage.computed_tokens


async def test_wide_and_long_questions_skip_the_fast_model(host, monkeypatch):
    cascade = host(0)["cascade"]
    reply = await cascade.score(Request("s", {"short": Noul("x" * 1500), "long": Noul("x" * 2000)}))
    assert [answer.model for answer in reply.answers.values()] == [FAST, STRONG]
    # With a token for each byte, 64 options would be too long as well.
    monkeypatch.setattr("tallgrass_server.gateway.cascade._FAST_TOKENS", 10_000)
    widths = {str(width): Choice(map(str, range(width))) for width in (64, 65)}
    reply = await cascade.score(Request("s", widths))
    assert [answer.model for answer in reply.answers.values()] == [FAST, STRONG]


async def test_each_type_of_question_gets_its_own_temperature(models, host):
    lineup = Lineup(Wanted([str(models[STRONG])], "auto", {}, None))
    compiler, engine = Compiler(models[STRONG], OWN_INSTRUCTION), lineup.settings[STRONG].load()
    info = lineup.host({STRONG: engine})[STRONG].info
    model = HostedModel(
        info, compiler, MeteredEngine(engine, None), Temperatures(choice=0.5, noul=2, score=3)
    )
    request = Request("s", {"c": Choice(["a", "b"]), "n": Noul(), "s": Score(["a", "b"])})
    reply, prompts = await model.score(request), compiler.compile(request).prompts
    plain = PlainModel(models[STRONG])
    expected = [plain.probabilities(prompts[n], t)[1] for n, t in (("c", 0.5), ("n", 2), ("s", 3))]
    found = [reply.choices["c"].probabilities["b"], reply.nouls["n"].noul, reply.scores["s"].score]
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_cascade_needs_two_models(models):
    with pytest.raises(InputError, match="two different models"):
        Lineup(Wanted([], "auto", {}, None, (str(models[FAST]), f"{models[FAST]}/")))
