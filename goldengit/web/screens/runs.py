"""The runs: their list, each one's outputs, comparisons, rankings, and the scores over releases."""

from dataclasses import replace
from math import inf, isnan
from urllib.parse import quote, urlencode

from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response

from goldengit import BadInput, Listed
from goldengit.report.html.browsing import Filter, Rows
from goldengit.report.scores import leading
from goldengit.web import results
from goldengit.web.visit import Routes, Visit

routes = Routes()

PAGE, RUNS_PAGE = 25, 100


def address(*names: str) -> str:
    """Of a run, or of the comparison of two."""
    return "/".join(["/runs", *map(quote, names)])


@routes.get("/runs")
def listing(visit: Visit) -> Response:
    runs = results.listing(visit.dataset)
    baseline = next((each.run.name for each in runs if each.baseline == "current"), None)
    shown, page, last = visit.paged(runs, RUNS_PAGE)
    # A pass rate is in a run's heading. Scores take reading the runs, so only a set without one waits.
    trends = (
        {}
        if all(each.open.scored or not each.is_whole for each in shown)
        else results.history(visit.dataset).trends
    )
    first = [trends[name] for name in leading(trends) if name != "pass_rate"][:1]
    means = {each.listed.run.name: (trend.name, each.value) for trend in first for each in trend.readings}
    return visit.page(
        "runs.html", listed=shown, means=means, page=page, last=last, baseline=baseline, address=address
    )


@routes.get("/trends")
def trends(visit: Visit) -> Response:
    return visit.part("trends.html", address=address, **results.history(visit.dataset)._asdict())


@routes.get("/compare")
def chosen(visit: Visit) -> Response:
    """Of two runs, the older is the baseline. More are ranked."""
    runs = sorted(_named(visit, *visit.query.getlist("run")), key=lambda each: each.run.created)
    names = list(dict.fromkeys(each.run.name for each in runs))
    if len(names) < 2:
        raise BadInput("a comparison takes two runs", "go back, and tick two to compare or more to rank")
    ranked = f"/ranking?{urlencode({'run': names}, doseq=True)}"
    return RedirectResponse(address(*names) if len(names) == 2 else ranked, 303)


@routes.get("/ranking")
def ranking(visit: Visit) -> Response:
    names = tuple(each.run.name for each in _named(visit, *visit.query.getlist("run")))
    found = results.ranking(visit.dataset, names, visit.query.get("by") or None)
    return visit.page("ranked.html", ranking=found, names=names, address=address)


@routes.get("/runs/{name}")
def run(visit: Visit) -> Response:
    [listed] = _named(visit, visit.request.path_params["name"])
    rows = results.run(visit.dataset, listed.run.name)
    return _browse(visit, "run.html", rows, listed=replace(listed, open=rows.summary.open))


@routes.get("/runs/{old}/{new}")
def comparison(visit: Visit) -> Response:
    old, new = (each.run.name for each in _named(visit, *visit.request.path_params.values()))
    if (release := bool(visit.query.get("release"))) and not visit.visitor.held_out:
        raise HTTPException(403, "Only people who were invited to the held-out part can test it")
    rows = results.comparison(visit.dataset, old, new, release)
    has_held_out = any(item.held_out for item in visit.snapshot.active)
    return _browse(visit, "two_runs.html", rows, release=release, has_held_out=has_held_out)


def _named(visit: Visit, *names: str) -> list[Listed]:
    """By name only: a link to `latest` would show another run tomorrow."""
    runs = {each.run.name: each for each in visit.dataset.runs(graded=False)}
    for name in names:
        if name not in runs:
            raise HTTPException(404, f"There is no run {name}")
    return [runs[name] for name in names]


def _browse(visit: Visit, template: str, rows: Rows, **values: object) -> Response:
    words = {name: visit.query.get(name, "") for name in ("q", "outcome", "slice", "risk", "score", "item")}
    wanted = Filter(**words, least=_bound(visit, "least", -inf), most=_bound(visit, "most", inf))
    found = rows.select(wanted)
    if wanted.item and not found:
        raise HTTPException(404, f"There is no open item {wanted.item} here")
    shown, page, last = visit.paged(found, PAGE)

    def only(**state: str) -> str:
        """This page with no filter but these."""
        link = visit.link(**dict.fromkeys(visit.query.keys() - {"release"}, "") | state).removesuffix("?")
        return link if "item" in state or not state else link + "#items"

    values |= {"wanted": wanted, "found": len(found), "shown": shown, "page": page, "last": last}
    return visit.page(template, rows=rows, only=only, address=address, **values)


def _bound(visit: Visit, name: str, otherwise: float) -> float:
    try:
        if not isnan(bound := float(visit.query.get(name) or otherwise)):
            return bound
    except ValueError:
        pass
    raise BadInput("a score's limit must be a number", "write it like 0.5")
