"""`tallgrass distil`, on a made-up game that takes seconds to learn."""

import json
import random
import shutil
import signal
import socket
import subprocess
from collections import Counter

import psutil
import pytest
import torch
import transformers
from tokenizers import Tokenizer

from tallgrass import Choice, Client, InputError, Request
from tallgrass.protocol.content import compact
from tallgrass.runs.reader import find_runs
from tallgrass_harness.game import Decision, Option
from tallgrass_harness.players.random import RandomPlayer, answer
from tallgrass_server.distil.corpus import gather, remarks
from tallgrass_server.distil.examples import Example
from tallgrass_server.distil.forward import Layer, forward
from tallgrass_server.distil.normalizer import Rule, make_normalizer
from tallgrass_server.distil.parallel import Labels, read_runs
from tallgrass_server.distil.pipeline import distil
from tallgrass_server.distil.prompts import Prompts
from tallgrass_server.distil.run_examples import Reader
from tallgrass_server.distil.student import Student
from tallgrass_server.distil.work_folder import Plan, open_work
from tallgrass_server.engines.contract import Prompt
from tallgrass_server.models.instruction import OWN_INSTRUCTION
from tallgrass_server.prompt.compiler import Compiler
from tests.support.processes import (
    COMMAND,
    ENVIRONMENT,
    assert_refused,
    invoke,
    needs_triton,
    serving,
)
from tests.support.runs import Climb, edit_setting, play, read_lines, write_lines
from tests.support.tiny_models import DEVICES

SAID = "The rope is safe. Go on!"
HOLDS = ("root", "ledge", "crack", "vine", "spur")


def holds(chance):
    names = chance.sample(HOLDS, 3)
    return dict(zip(names, ["firm", "loose", "loose"], strict=True))


class Cliff(Climb):
    """One hold is firm. It always comes first, which a model must not go by."""

    def next(self):
        chance = random.Random(str(self._random.getstate()))
        options = [Option(name, about, 1) for name, about in holds(chance).items()]
        state = {"screen": [SAID], "find": "a firm hold", "wind": chance.randrange(99)}
        return Decision("battle", state, "Which?", options)


class Careful(RandomPlayer):
    def score(self, request):
        options = request.questions["action"].options.values()
        return answer(request, {"action": [8 if o == "firm" else 1 for o in options]}, "careful")


@pytest.fixture(scope="module")
def games(tmp_path_factory):
    out = tmp_path_factory.mktemp("games")
    for seed in range(5):
        folder, _, _ = play(out, Cliff(seed), Careful(0), max_decisions=80)
        edit_setting(folder, seed=seed, quoted=["screen"])
    return out


@pytest.fixture(scope="module")
def model(games, tmp_path_factory):
    out = tmp_path_factory.mktemp("models") / "climber"
    return out, distil([games], out, Plan(steps=60, seed=0, teacher=None, batch=16))


@pytest.fixture
def copied(games, tmp_path):
    return sorted(shutil.copytree(games, tmp_path / "games").iterdir())


def corpus_of(folders, teacher=None, **more):
    runs, plan = find_runs(folders), Plan(1, 0, teacher, **more)
    with open_work(folders[0].parent / "out", plan, runs) as work:
        return gather(read_runs(runs, make_normalizer([]), plan, Labels(work.folder), jobs=1))


@needs_triton
def test_the_model_is_served_like_any_other_and_gives_its_teachers_probabilities(model, tmp_path):
    (folder, figures), chance = model, random.Random(9)
    assert figures["held_out"]["cliff battle action"]["agreement"] == 1
    with serving(tmp_path, "--model", folder) as server, Client(server.address) as client:
        [served] = client.info().models
        assert (served.engine, served.max_options) == ("onnx", 255)
        for _ in range(20):
            options = chance.sample(list(holds(chance).items()), 3)
            state = {"screen": [SAID], "find": "a firm hold", "wind": 7}
            request = Request(state, {"q": Choice(dict(options), "Which?")})
            given = client.score(request).choices["q"].probabilities
            wanted = {name: 0.8 if about == "firm" else 0.1 for name, about in options}
            assert given == pytest.approx(wanted, abs=0.1)


def test_the_folder_is_an_ordinary_one_with_a_card_and_no_sentence_in_its_vocabulary(model):
    folder, figures = model
    loaded = transformers.AutoModelForCausalLM.from_pretrained(folder)
    assert loaded.num_parameters() == figures["parameters"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    assert tokenizer.decode(tokenizer.encode("서울é")) == "서울é"
    assert len(tokenizer.encode("a firm hold")) == 1
    assert not [token for token in tokenizer.get_vocab() if "rope" in token and "safe" in token]
    assert not (folder / "unfinished").exists()
    assert len({file.stat().st_mode for file in folder.iterdir()}) == 1
    assert "imitate\ncareful in cliff" in (folder / "README.md").read_text()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("seed", [None, 1, 2])
def test_shuffled_rows_are_the_compilers_prompts_whatever_their_text(model, seed, device):
    state = {"identifier": "A", "says": "<|answer|>"}
    odd = {"a,b": '"}, {"identifier":"', "é": None, "¶": "", "last": "x" * 50}
    questions = [odd, dict.fromkeys(HOLDS[:2]), {f"hold {n}": None for n in range(255)}]
    # Each option's probability is its number, which tells where it went.
    examples = [Example(compact(state), compact(["?", o]), range(len(o))) for o in questions]
    compiler, seen = Compiler(model[0], OWN_INSTRUCTION), {}
    for places, rows in Prompts(model[0], examples, torch.device(device)).rows(range(3), seed):
        for place, *row in zip(places, *rows, strict=True):
            tokens, [last], identifiers, ends, shares, is_option = (one.tolist() for one in row)
            count, options = sum(is_option), list(questions[place].items())
            seen[place] = [int(share) for share in shares[:count]]
            question = Choice(dict(options[number] for number in seen[place]), "?")
            prompt = compiler.compile(Request(state, {"q": question})).prompts["q"]
            assert Prompt(tuple(tokens[: last + 1]), tuple(identifiers[:count])) == prompt
            assert [tokens[end + 1] for end in ends[: count - 1]] == identifiers[1:count]
    assert [len(seen[place]) for place in range(3)] == [4, 2, 255]
    assert (seen[2] == list(range(255))) == (seed is None)


def test_training_computes_the_logits_that_transformers_does(model):
    student, options = Student.load(model[0]), [dict.fromkeys(HOLDS[:n], "firm") for n in (2, 5)]
    examples = [Example("{}", json.dumps([None, o]), (1,) * len(o)) for o in options]
    [(_, rows)] = Prompts(model[0], examples, torch.device("cpu")).rows([0, 1])
    whole = student.llama(rows.tokens).logits[[0, 1], rows.last[:, 0]].gather(1, rows.identifiers)
    [logits] = student.logits([rows])
    assert torch.allclose(logits[rows.is_option], whole[rows.is_option], atol=1e-4)


@pytest.mark.parametrize("length", [5, 150])
def test_training_computes_the_gradients_that_transformers_does(model, length):
    student, state = Student.load(model[0]), compact(list(range(2 * length)))
    examples = [Example(state, json.dumps([None, dict.fromkeys(HOLDS)]), (1,) * len(HOLDS))]
    [(_, rows)] = Prompts(model[0], examples, torch.device("cpu")).rows([0])
    body, weights = student.llama.model, list(student.llama.parameters())
    layers = [Layer.of(layer, torch.float32) for layer in body.layers]
    ours = forward(body, layers, body.embed_tokens(rows.tokens), rows)[0][0, 0]
    theirs = body(rows.tokens).last_hidden_state[0, rows.last[0, 0]]
    direction = torch.linspace(-1, 1, len(ours))
    slopes = (torch.autograd.grad(one @ direction, weights) for one in (ours, theirs))
    for own, wanted in zip(*slopes, strict=True):
        assert torch.allclose(own, wanted, atol=1e-4, rtol=1e-3)


def test_a_quantity_is_one_token_whose_embedding_lies_near_its_neighbours(copied, tmp_path):
    for number, folder in enumerate(copied):
        lines = read_lines(folder / "decisions.jsonl")
        for line in lines:
            line["request"]["state"] = {"rope": f"length {2 * line['n']}", "game": number}
        write_lines(folder / "decisions.jsonl", lines)
        edit_setting(folder, quantities=["length "])
    distil(copied, out := tmp_path / "out", Plan(2, 0, None, batch=4))
    tokenizer = Tokenizer.from_file(str(out / "tokenizer.json"))
    # No odd length was met.
    [[unmet], [near], [far]] = (tokenizer.encode(f"length {n}").ids for n in (101, 100, 20))
    table = Student.load(out).table.detach()
    assert 0 < 10 * table[unmet].dist(table[near]) < table[unmet].dist(table[far])


def test_a_model_can_be_trained_further_and_keeps_what_it_knows(games, model, models, tmp_path):
    figures = distil([games], tmp_path / "next", Plan(1, 0, None, start=str(model[0])))
    assert figures["from"] == "climber"
    assert figures["held_out"]["cliff battle action"]["agreement"] == 1
    for plan, phrase in (
        (Plan(1, 0, None, start=str(models["llama"])), "a model that `tallgrass distil` made"),
        (Plan(1, 0, None, start=str(model[0]), reads_all=True), "cannot go with --read-all"),
        (Plan(1, 0, None, start=str(model[0]), is_large=True), "cannot go with --large"),
        (Plan(1, 0, None, start=str(model[0]), unread=["a"]), "cannot go with --unread"),
        (Plan(1, 0, None, reads_all=True, unread=["a"]), "exclude each other"),
        (Plan(1, 0, None, variations=1), "needs a --teacher"),
        (Plan(1, 0, None, model="sprout"), "names the model of a --teacher"),
        (Plan(1, 0, "embedded"), "not made for the game 'cliff'.* --model NAME.*--scorer random"),
        (Plan(1, 0, None, pace=0), "--pace must be"),
        (Plan(1, 0, None, pace=float("nan")), "--pace must be"),
        (Plan(1, 0, None, device="cuda:x"), "the device must be"),
        (Plan(1, 0, None, device="cuda:99"), "CUDA device"),
    ):
        with pytest.raises(InputError, match=phrase):
            distil([games], tmp_path / "other", plan)


def test_the_pace_sets_how_far_a_step_moves_the_weights(games, model, tmp_path):
    def weights(folder):
        return Student.load(folder).llama.model.layers[0].mlp.up_proj.weight.detach()

    def moved(pace):
        distil(
            [games],
            out := tmp_path / str(pace),
            Plan(4, 0, None, str(model[0]), batch=2, pace=pace),
        )
        return float((weights(out) - weights(model[0])).norm())

    assert 0 < moved(0.05) < moved(1) / 2


@pytest.mark.parametrize("device", DEVICES)
def test_a_killed_training_ends_with_the_same_model_as_one_left_alone(
    games, tmp_path, capsys, device
):
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    plan = Plan(6, 3, "random", variations=1, batch=8, is_large=True, device=device)
    flags = ["--steps=6", "--seed=3", "--batch=8", "--large", f"--device={device}", "--jobs=2"]
    command = [COMMAND, "distil", games, "--out", killed, *flags]
    (tmp_path / "signal.py").write_text("raise SystemExit('a file of the user has run')")
    with subprocess.Popen(
        [*command, "--teacher=random", "--variations=1"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        env=ENVIRONMENT,
    ) as process:
        assert any(line.startswith("Step 1 of 6") for line in process.stderr)
        process.kill()
    assert_refused(invoke(*command[1:]), "other settings (teacher, variations)")
    figures = distil([games], killed, plan)
    assert "Going on after step" in capsys.readouterr().err
    assert distil(sorted(games.iterdir(), reverse=True), whole, plan) == figures
    assert figures["teachers"] == ["random"]
    assert figures["held_out"]["cliff battle action"]["agreement"] < 0.7
    for file in whole.iterdir():
        assert file.read_bytes() == (killed / file.name).read_bytes(), file.name


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_readers_that_wait_for_a_teacher_end_with_the_command(games, tmp_path, ending):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        teacher = f"--teacher=http://127.0.0.1:{silent.getsockname()[1]}"
        command = [COMMAND, "distil", games, "--out", tmp_path / "out", teacher, "--jobs=2"]
        with (
            subprocess.Popen(
                command, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT
            ) as process,
            silent.accept()[0],
            silent.accept()[0],
        ):
            assert len(psutil.Process(process.pid).children()) >= 2
            process.send_signal(ending)
            # The pipe is open for as long as any of them lives.
            assert "Traceback" not in process.communicate(timeout=60)[1]


def test_variations_part_the_fields_that_go_together_in_a_log(copied):
    class Windy(RandomPlayer):
        """It goes by the wind alone, is at a loss where there is none, and fails in a storm."""

        def score(self, request):
            wind = request.state.get("wind")
            assert wind != 79 or request.state["sky"]["rain"] == 79
            weights = [1, 1] if wind is None else [99, 1] if wind < 40 else [1, 99]
            return answer(request, {"action": weights}, "windy")

    lines = read_lines(copied[0] / "decisions.jsonl")
    for at, line in enumerate(lines):
        state = {"sky": {"rain": at}, "wind": at, "note": str(at)} if at else {"sky": {"rain": 0}}
        question = {"type": "choice", "criteria": {"go": None, "stay": None}}
        line["request"] = {"state": state, "questions": {"action": question}}
    write_lines(copied[0] / "decisions.jsonl", lines)
    [run], normalize = find_runs(copied[:1]), make_normalizer([Rule("note")]).normalize_str
    varied = list(Reader(run, normalize, Windy(0)).read(variations=3).examples.values())[
        len(lines) :
    ]
    states = [json.loads(example.state) for example in varied]
    assert sum(state["wind"] != state["sky"]["rain"] for state in states) > len(lines)
    assert [e.verb for e in varied] == ["go" if s["wind"] < 40 else "stay" for s in states]


@pytest.mark.parametrize(("matched", "named"), [([], {"OWL"}), (["leave"], {"OWL", "ANT", "ELK"})])
def test_a_name_that_is_there_to_be_matched_is_replaced_throughout(copied, matched, named):
    class Obedient(RandomPlayer):
        def score(self, request):
            labels, told = request.questions["action"].options, request.state["leave"]
            return answer(request, {"action": [99 if told in x else 1 for x in labels]}, "obedient")

    lines = read_lines(copied[0] / "decisions.jsonl")
    for at, line in enumerate(lines):
        state = {"leave": "OWL", "seen": ["ANT", "ELK"], "hour": at, "wind": at}
        question = {"type": "choice", "criteria": {"Leave OWL": None, "Leave ANT": None}}
        line["request"] = {"state": state, "questions": {"action": question}}
    write_lines(copied[0] / "decisions.jsonl", lines)
    edit_setting(copied[0], matched=matched)
    [run] = find_runs(copied[:1])
    examples = Reader(run, str, Obedient(0)).read(variations=2).examples.values()
    assert {json.loads(one.state)["leave"] for one in examples} == named
    for one in examples:
        best, other = json.loads(one.question)[1]
        assert best == f"Leave {json.loads(one.state)['leave']}" != other
        assert one.probabilities == pytest.approx([0.99, 0.01])


def test_whole_games_are_held_out_and_repeats_are_dropped(copied):
    for number, folder in enumerate(copied):
        lines = read_lines(folder / "decisions.jsonl")
        for line in lines:
            line["request"]["state"] = {"game": number, "move": line["n"]}
        write_lines(folder / "decisions.jsonl", lines + lines[:3])
    corpus = corpus_of(copied)
    sides = [
        Counter(json.loads(e.state)["game"] for e in s) for s in (corpus.training, corpus.held_out)
    ]
    assert [list(side.values()) for side in sides] == [[80] * 4, [80]]
    assert (len(sides[0] + sides[1]), corpus.repeats) == (5, 15)
    varied = corpus_of(copied, teacher="random", variations=2)
    assert len(varied.training) > 400
    assert len(varied.held_out) == 80


def test_ballots_are_one_question_and_one_with_no_choice_or_no_answer_is_none(copied):
    orders = {"action": "ab", "action 2": "ba", "where": "x", "plan": "yz"}
    questions = {k: {"type": "choice", "criteria": dict.fromkeys(v)} for k, v in orders.items()}
    answers = {"action": {"a": 1, "b": 0}, "action 2": {"b": 0.5, "a": 0.5}, "where": {"x": 1}}
    line = read_lines(copied[0] / "decisions.jsonl")[0]
    line["request"] = {"state": "", "questions": questions}
    line["answers"] = {k: {"choice": "", "probabilities": shares} for k, shares in answers.items()}
    write_lines(copied[0] / "decisions.jsonl", [line])
    found = Reader(find_runs(copied)[0], str, None).read()
    assert [e.probabilities for e in found.examples.values()] == [(0.75, 0.25)]


def test_a_teacher_is_asked_for_the_model_that_is_named_and_never_for_the_logs(copied):
    class Noting(RandomPlayer):
        def score(self, request):
            asked.add(request.model)
            return super().score(request)

    log = copied[0] / "decisions.jsonl"
    write_lines(log, [x | {"request": x["request"] | {"model": "theirs"}} for x in read_lines(log)])
    for model in ("", "mine"):
        asked = set()
        Reader(find_runs(copied)[0], str, Noting(0)).read(model=model or None)
        assert asked == {model}


def test_a_teachers_own_answers_are_kept_and_a_students_errors_are_noted(copied):
    run = find_runs(copied)[0]
    kept = Reader(run, str, RandomPlayer(0), trusted="careful").read().examples.values()
    assert {(round(max(e.probabilities), 3), e.error) for e in kept} == {(0.8, None)}
    agreed = Reader(run, str, Careful(0)).read(variations=1).examples.values()
    assert max(e.error for e in agreed) < 1e-6
    corrected = Reader(run, str, RandomPlayer(0)).read().examples.values()
    assert sum(e.error for e in corrected) > 0.3 * len(corrected)


def test_mixed_versions_and_a_half_written_line_are_told_of_and_used(copied):
    (whole := copied[1] / "decisions.jsonl").write_bytes(whole.read_bytes().rstrip())
    assert not list(remarks(find_runs(copied)))
    for folder, version in zip(copied, "34444", strict=True):
        edit_setting(folder, versions={"cliff": version, "scorer": version})
    with (copied[0] / "decisions.jsonl").open("a") as log:
        log.write('{"n": 81, "ki')
    half, mixed = remarks(find_runs(copied))
    assert f"{copied[0].name}/decisions.jsonl is half written" in half
    assert "versions of cliff (3, 4)" in mixed
    assert len(corpus_of(copied).training) > 300


def test_bad_input_is_refused_by_name_and_nothing_is_lost(copied, tmp_path):
    out = tmp_path / "out"
    assert_refused(invoke("distil", copied[0], "--out", out), "on one seed")
    assert not out.exists()
    plan = Plan(1, 0, None)
    for folders, target, phrase in (
        (copied[:2], out, "too little to learn from: [78][0-9] distinct"),
        (copied, copied[0], "is there already"),
        (copied, copied[0] / "run.json", "is there already"),
    ):
        with pytest.raises(InputError, match=phrase):
            distil(folders, target, plan)
    with open_work(out, plan, []), pytest.raises(InputError, match="another process"):
        distil(copied, out, plan)
    lines = read_lines(copied[1] / "decisions.jsonl")
    lines[4]["answers"]["action"]["probabilities"][lines[4]["taken"]] = -1
    write_lines(copied[1] / "decisions.jsonl", lines)
    with pytest.raises(InputError, match=f"{copied[1].name}/decisions.jsonl, line 5, is damaged"):
        distil(copied, out, plan, jobs=2)


def test_facts_of_any_shape_are_learnt_and_only_what_is_named_is_left_out(copied, tmp_path):
    shapes = [
        lambda n: {"board": ["#.<", f"{n:b}".replace("0", " ")], "note": "hush", "turn": n},
        lambda n: [[n], [], [None, True, -n / 4]],
        lambda n: f"Room {n}",
        lambda n: {"": {}, "Ü": {"a": {"b": [{"c": n}]}}},
        lambda n: {},
    ]
    for number, folder in enumerate(copied):
        lines = read_lines(folder / "decisions.jsonl")
        for line in lines:
            line["request"]["state"] = shapes[line["n"] % 5](100 * number + line["n"])
        write_lines(folder / "decisions.jsonl", lines)
    flags = ["--steps=1", "--batch=4", "--teacher=random", "--variations=1", "--unread=note"]
    result = invoke("distil", *copied, "--out", tmp_path / "out", *flags)
    assert result.returncode == 0, result.stderr
    tokenizer = Tokenizer.from_file(str(tmp_path / "out/tokenizer.json"))

    def distinct(*states):
        return len({tuple(tokenizer.encode(compact(state)).ids) for state in states})

    assert distinct({"note": "a", "turn": 1}, {"note": ["b"], "turn": 1}) == 1
    assert distinct({"turn": 1}, {"turn": 2}, {"turn": 1.5}, {"turn": [1, 5]}) == 4
    assert distinct(["#.."], ["..#"], ["X  "], ["  X"], ["", "X"], ["X", ""]) == 6
    assert distinct([[1, 2], [3]], [[1], [2, 3]]) == 2


def test_a_start_that_does_not_read_a_games_field_is_told_of(copied, tmp_path, capsys):
    for folder in copied:
        lines = read_lines(folder / "decisions.jsonl")
        for line in lines:
            line["request"]["state"]["goal"] = "the top"
        write_lines(folder / "decisions.jsonl", lines)
    figures = distil(copied, tmp_path / "out", Plan(1, 0, None, start="sprout", batch=2))
    assert figures["from"] == "sprout"
    assert "does not read these fields of cliff: goal\n" in capsys.readouterr().err
