"""A ranking as a page."""

from goldengit.evaluation.comparison.ranking import Ranking
from goldengit.report.html.render import render
from goldengit.report.masking import for_sharing


def page(ranking: Ranking) -> str:
    return render("ranking.html", for_sharing(), ranking=ranking)
