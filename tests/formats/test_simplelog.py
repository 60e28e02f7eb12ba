"""JoyRL's later layout, with a log for each module, and its mode that collects trajectories."""

from tests.formats.specimens import joyrl, joyrl_table
from tests.helpers import one_run, points


def test_a_log_for_each_module(tmp_path):
    episode = "Interactor {} finished episode {} with reward {} in 5 steps".format
    files = {
        "logs/Trainer/Log_Trainer.txt": joyrl(*joyrl_table("General Configs:", ("max_episode", 40, "str"))),
        "logs/Interactor/Log_Interactor_0.txt": joyrl(episode(0, 10, 1.5), episode(0, 30, 3.5)),
        "logs/Interactor/Log_Interactor_1.txt": joyrl(episode(1, 20, 2.5)),
        "results/interactor.csv": "interactor_step,reward,step\n10,1.5,5\n20,2.5,5\n30,3.5,5\n",
        "results/learner.csv": "learner_step,loss\n100,0.5\n",
    }
    run = one_run(tmp_path, files)
    assert points(run, "ep_reward") == [(10, 1.5), (20, 2.5), (30, 3.5)]
    assert points(run, "loss") == [(100, 0.5)]
    assert (run.track.reached, run.total) == (30, 40)


def test_collected_trajectories(tmp_path):
    table = joyrl_table(
        "Hyperparameters:", ("mode", "collect", "str"), ("train_eps", 9, "int"), ("collect_eps", 4, "int")
    )
    log = joyrl(*table, "trajectories 1 collected, reward 7.0", "trajectories 2 collected, reward 8.0")
    run = one_run(tmp_path, {"logs/log.txt": log})
    assert points(run, "ep_reward") == [(1, 7), (2, 8)]
    assert (run.track.reached, run.total) == (2, 4)
