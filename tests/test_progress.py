from wildear import progress as module
from wildear.progress import progress


def test_a_long_job_leaves_lines_in_a_log_from_the_first_process_only(monkeypatch, capsys):
    def run():
        with progress("Stage 1", 8) as advance:
            advance(1)
            advance(1)
        return capsys.readouterr().err

    assert run() == ""
    monkeypatch.setattr(module, "SECONDS_A_LINE", -1)
    assert run() == "Stage 1: 12.5%\nStage 1: 25.0%\n"
    monkeypatch.setenv("RANK", "1")
    assert run() == ""
