"""What the manual says to type parses, its main path runs, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
import soundfile
import typer
from marsh import RATE, scene, write
from typer.testing import CliRunner

import wildear
from wildear.annotations import Event, read_csv, write_raven
from wildear.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), ROOT / "examples/README.md"]
FENCED = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
MAIN_PATH = {"denoise", "embed", "search", "train", "classify", "evaluate", "detect", "summarize", "explore"}
OPENING_BLOCKS = {"denoise": 1, "embed": 1, "search": 1, "train": 1, "detect": 1, "summarize": 1, "explore": 2}


def blocks(page, language):
    return [text for kind, text in FENCED.findall(page.read_text(encoding="utf-8")) if kind == language]


def commands_in(text):
    """The words that follow `wildear`, which `torchrun` may start too."""
    lines = re.findall(r"(?:^|&&| -m) *wildear ([^&|>\n]*)", text.replace("\\\n", " "), re.MULTILINE)
    return [shlex.split(line, comments=True) for line in lines]


def leaves(command, words=()):
    if not hasattr(command, "commands"):
        return {words: command}
    return {key: leaf for name, each in command.commands.items() for key, leaf in leaves(each, (*words, name)).items()}


COMMANDS = leaves(typer.main.get_command(app))


def parse(words):
    names = next((each for each in COMMANDS if tuple(words[: len(each)]) == each), None)
    assert names, f"There is no such command: {shlex.join(words)}"
    return COMMANDS[names].make_context(" ".join(names), words[len(names) :]).params


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_a_pages_commands_parse_and_its_links_resolve(page):
    for words in commands_in("".join(blocks(page, "sh"))):
        if "--help" not in words:
            parse(words)
    text = re.sub(r"`[^`\n]*`", "", FENCED.sub("", page.read_text(encoding="utf-8")))
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", text):
        name, _, anchor = unquote(link).partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)$", FENCED.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("names", COMMANDS, ids=" ".join)
def test_a_commands_help_has_examples_that_parse(names):
    examples = commands_in(COMMANDS[names].help.partition("Example")[2])
    assert names in [tuple(words[: len(names)]) for words in examples]
    for words in examples:
        parse(words)


def test_the_reference_names_every_command_and_python_name():
    named = set(re.findall(r"`([^`]+)`", (ROOT / "docs/reference.md").read_text(encoding="utf-8")))
    assert {*map(" ".join, COMMANDS), *wildear.__all__} - named == {"__version__"}


def lay_out():
    """Whistles and hums, under the names that the manual uses."""
    seeds = iter(range(1000))
    for folder, count in (("labelled", 4), ("held-out", 2)):
        for name, number in ((name, number) for name in ("whistle", "hum") for number in range(count)):
            write(Path(folder, name, f"{number}.wav"), scene(next(seeds), 1, **{name: [0]}))
    shutil.copytree("held-out", "clips")
    for name in ("north/20240501_230000", "north/20240502_010000", "south/20240501_230000"):
        write(Path("recordings", f"{name}.wav"), scene(next(seeds), 9, whistle=[1], hum=[7]))
    for number, starts in enumerate(([1, 4], [0, 3])):
        path = write(Path("annotated", f"{number}.wav"), scene(next(seeds), 6, whistle=starts))
        write_raven(path.with_suffix(".txt"), [Event(each + 0.1, each + 0.9, "whistle") for each in starts], rate=RATE)
    for name in ("call.wav", "owl.wav"):
        write(Path(name), scene(next(seeds), 1, whistle=[0]))
    write(Path("night.wav"), scene(next(seeds), 65, whistle=[62]))
    Path("sites.csv").write_text("folder,site,habitat\nnorth,North,marsh\nsouth,South,wood\n")
    Path("clips.csv").write_text("path,start,end,label\nrecordings/north/20240501_230000.wav,1,2,whistle\n")


def is_quick(words):
    """Neither a server, nor anything that needs an extra, a download or a model from one of those."""
    is_server = words[0] == "explore" and "--png" not in words
    return (
        words[0] in MAIN_PATH and not is_server and not {"--model", "--encoder", "--fine-tune", "--cluster"} & {*words}
    )


@pytest.mark.filterwarnings("ignore::wildear.WildearWarning")
def test_the_main_path_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lay_out()
    made_by, ran = {}, set()

    def run(texts):
        for words in filter(is_quick, commands_in("".join(texts))):
            given = parse(words)
            output = given.get("output") or given.get("png")
            output = output and Path(output)
            # Pages reuse names such as `model`, and their readers follow only one of them.
            if output and made_by.get(output, words) != words:
                shutil.rmtree(output) if output.is_dir() else output.unlink()
            result = CliRunner().invoke(app, words, catch_exceptions=False)
            assert result.exit_code == 0, f"{shlex.join(words)}\n{result.output}"
            assert output.exists() if output else result.stdout
            made_by[output] = words
            ran.add(words[0])

    run(blocks(ROOT / "README.md", "sh"))
    samples, rate = soundfile.read("call.wav")
    scope = {"samples": samples, "rate": rate}
    for block in blocks(ROOT / "README.md", "python"):
        exec(block, scope)
    assert "wildear" in scope
    for name, count in OPENING_BLOCKS.items():
        run(blocks(ROOT / f"docs/{name}.md", "sh")[:count])

    assert ran == MAIN_PATH
    labels = {row["path"]: row["label"] for row in read_csv(Path("found.csv"))}
    assert [labels[f"{name}/0.wav"] for name in ("hum", "whistle")] == ["hum", "whistle"]
    nights = [(row["site"], row["day"], row["status"]) for row in read_csv(Path("nights.csv"))]
    assert nights == [("north", "2024-05-01", "unreviewed"), ("south", "2024-05-01", "unreviewed")]
