import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import skgcl
from skgcl._cli import main

READ = "orders.csv --bipartite --time day --dimensions 32"
PREDICT = f"predict {READ} --samples churn.csv --gap 60D -o out.csv"
DATES = pd.to_datetime(["2024-05-13", "2024-07-13", "2024-09-13"])


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Each customer orders every few days, until it stops for good."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    customers = rng.integers(80, size=3000)
    orders = pd.DataFrame({"customer": customers, "product": rng.integers(20, size=3000)})
    days = rng.integers(60 + 5 * customers)
    orders["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    orders[days <= 330].to_csv("orders.csv", index=False)
    last = orders.groupby("customer")["day"].max()
    labels = pd.concat(
        (last < date).rename("churned").reset_index().assign(date=date) for date in DATES
    )
    labels = labels[["customer", "date", "churned"]].reset_index(drop=True)
    labels.to_csv("churn.csv", index=False)
    return labels


def run(command, capsys, status=0):
    assert main(command.split()) == status
    return capsys.readouterr()


def areas(output):
    header, *lines = output.splitlines()
    assert header.split()[0] == "roc_auc"
    return {line[:19].strip(): float(line[19:].split()[0]) for line in lines}


def test_predict_back_tests_and_a_stored_model_repeats_it(capsys):
    out, err = run(f"{PREDICT} --save-model model", capsys)
    assert min(areas(out)[name] for name in ("boosting on windows", "the predictions")) > 0.85
    assert "80 labels up to 2024-05-13 predict 80 of 2024-07-13" in err
    assert "warning" not in err
    risks = pd.read_csv("out.csv")
    assert risks["id"].tolist() == [*range(80)]
    assert {*risks["date"]} == {"2024-11-27"}
    assert risks["prediction"][:30].all()
    assert risks["prediction"][-15:].mean() < 0.3
    run("predict orders.csv --model model -o again.csv", capsys)
    pd.testing.assert_frame_equal(pd.read_csv("again.csv"), risks)

    graph = skgcl.Graph.read("orders.csv", bipartite=True, time="day")
    X = graph.nodes.of_type("customer").as_of(DATES[0])
    for flags in ("--as-of 2024-05-13", "--samples churn.csv"):
        err = run(f"predict orders.csv --model model {flags} -o then.csv", capsys).err
        assert "learnt from labels up to 2024-09-13" in err
        written = pd.read_csv("then.csv")["probability_true"][:80]
        assert_allclose(written, skgcl.load("model").predict_proba(X)[:, 1], atol=1e-5)


def test_blank_labels_are_what_is_predicted(files, capsys):
    files.assign(churned=files["churned"].mask(files["date"] == DATES[2])).to_csv(
        "churn.csv", index=False
    )
    run(PREDICT, capsys)
    assert pd.read_csv("out.csv")["date"].tolist() == ["2024-09-13"] * 80
    assert "--as-of has no effect" in run(f"{PREDICT} --as-of 2024-10-01", capsys, 1).err


def test_evaluate_reads_a_table_as_people_save_it(files, capsys):
    command = f"evaluate {READ} --samples churn.csv --gap 60D --splits 1"
    clean = run(command, capsys).out
    assert areas(clean)["GCL"] > 0.85
    files.set_axis([*"abc"], axis=1).astype({"c": int}).iloc[:, ::-1].to_csv(
        "churn.csv", index=False
    )
    assert run(f"{command} --node-type customer", capsys).out == clean
    saved = files.assign(date=files["date"].dt.strftime("%d.%m.%Y"), note="x").iloc[:, ::-1]
    saved.to_csv("churn.csv", sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    assert "Name that of the labels with --label" in run(command, capsys, 1).err
    out, err = run(f"{command} --label Churned", capsys)
    assert out == clean
    assert "Left out of churn.csv: ['note']" in err


def test_a_sample_with_two_labels_is_mentioned(files, capsys):
    pd.concat([files, files[:1].assign(churned=False)]).to_csv("churn.csv")
    err = run(f"evaluate {READ} --samples churn.csv --gap 60D --splits 1", capsys).err
    assert "on line 2 of churn.csv have another label" in err


def test_a_column_of_the_nodes_with_the_label_s_name_is_no_feature(capsys):
    nodes = pd.DataFrame({"customer": range(80), "age": range(80), "churned": np.arange(80) < 50})
    nodes.to_csv("customers.csv", index=False)
    assert "give the answer away" in run(f"{PREDICT} --nodes customers.csv", capsys, 1).err
    err = run(
        f"embed {READ} --nodes customers.csv --samples churn.csv --label churned -o z.csv", capsys
    ).err
    assert "features of customer: age\n" in err
    assert pd.read_csv("z.csv").columns[:3].tolist() == ["id", "date", "gcl0"]


@pytest.mark.parametrize(
    ("gap", "warning"), [("", "Without --gap"), ("--gap 100D", "80 labels, from 2024-09-13 on")]
)
def test_a_doubtful_gap_is_mentioned(gap, warning, capsys):
    assert warning in run(f"evaluate {READ} --samples churn.csv --splits 1 {gap}", capsys).err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(date=t["date"].mask(t.index == 3)), "'date' is blank on line 5"),
        (lambda t: t.assign(customer=t["customer"] + 1), "The id '80' in column 'customer'"),
        (lambda t: t.assign(due=t["date"]), "Name their column with --date"),
        (lambda t: t.assign(date=20240513), "the graph's times are dates"),
        (lambda t: t.assign(date=t["date"].dt.tz_localize("CET")), "has a time zone"),
        (lambda t: t.rename(columns={"customer": "id"}).query("id < 9"), "with --node-type"),
        (lambda t: t.assign(end=t.pop("date"), cutoff=20240513), "Name their column with --date"),
        (lambda t: t.assign(product=1), "takes nodes and not pairs"),
        (lambda t: t.drop(columns="churned"), "Add a column of labels"),
        (lambda t: t[:0], "no rows"),
    ],
)
def test_a_faulty_table_is_named(files, change, message, capsys):
    change(files).to_csv("churn.csv", index=False)
    assert message in run(PREDICT, capsys, 1).err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (PREDICT.replace("--time day", ""), "Name their column with --time"),
        (PREDICT.replace("60D", "60"), "--gap must be a length of time"),
        (PREDICT.replace("out.csv", "churn.csv"), "would overwrite"),
        (f"predict {READ} --label x --gap 60D -o out.csv", "--gap has no effect without --samples"),
        (f"evaluate {READ} --samples churn.csv --train-size 0.5", "--train-size has no effect"),
        (f"evaluate {READ} --samples churn.csv --gap 60D --splits 3", "lower --splits"),
        (f"embed {READ} --as-of 2020-01-01 -o out.csv", "No such node has an event before"),
    ],
)
def test_a_wrong_flag_is_named(command, message, capsys):
    assert message in run(command, capsys, 1).err
