"""Media on other machines."""

import pytest

import rltui
from benchmarks.encoding import block_log, history_record, run_record
from rltui.model import MediaError
from tests import media_logs as logs
from tests.helpers import following, until


def wandb_log(path):
    return block_log([run_record("a", logs.T0, {}), history_record(1, {"view": {"_type": "image-file", "path": path}})])


def test_items_are_found_live_and_fetched(remote):
    large = logs.noise_png(900)
    remote.put(f"ev/{logs.EVENTS}", logs.events((1, logs.image("view", large))))
    remote.put("ev/videos/v-step-1.gif", logs.gif(logs.RED))
    remote.put("ev/rollouts/1.jsonl", logs.dump(1, ("q", "a", 1)).encode())
    remote.put("wb/run-a.wandb", wandb_log("media/a.png"))
    remote.put("wb/files/media/a.png", logs.png())
    with following(remote.url) as latest:
        until(lambda: latest().loaded == 1 and len(latest().runs) == 2)
        events, tracker = latest().runs
        pictures = [stream[0].load()[0].data for stream in (events.media["view"], tracker.media["view"])]
        assert pictures == [large, logs.png()]
        assert events.media["videos/v-step"][0].load()[0].data == logs.gif(logs.RED)
        remote.put("ev/rollouts/2.jsonl", logs.dump(2, ("q", "later", 1)).encode())
        until(lambda: len(latest().runs[0].media["rollouts"]) == 2)
        assert latest().runs[0].media["rollouts"][-1].load().rows[0][1] == "later"


def test_a_link_on_the_other_machine_does_not_lead_out_of_the_run(box):
    box.put("secret.png", logs.png())
    box.put("wb/run-a.wandb", wandb_log("link.png"))
    box.put("wb/files/keep", b"")
    (box.runs / "wb/files/link.png").symlink_to("../../secret.png")
    (run,) = rltui.load(box.url)
    with pytest.raises(MediaError, match="outside the run"):
        run.media["view"][0].load()
