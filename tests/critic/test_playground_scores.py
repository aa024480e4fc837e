import csv

from playwright.sync_api import expect

import wordgan


def test_playground_shows_scores_and_exports_kept_lines(scoring_model, page):
    expected = scoring_model.generate(3, seed=1, best_of=2, scores=True)
    with wordgan.play(scoring_model) as playground:
        page.goto(playground.url)
        expect(page.locator(".line:has(:enabled)")).to_have_count(10, timeout=60_000)
        for label, value in {"Lines": "3", "Seed": "1", "Best of": "2"}.items():
            page.get_by_role("textbox", name=label, exact=True).fill(value)
        page.get_by_role("checkbox", name="Score the lines").check()
        page.get_by_role("button", name="Write", exact=True).click()
        scores = page.locator(".line:has(:enabled) .score")
        expect(scores).to_have_text([f"{line.score:.2f}" for line in expected], timeout=60_000)
        page.locator(".line").first.click()
        with page.expect_download() as download_info:
            page.get_by_role("button", name="Download .csv").click()
        rows = csv.DictReader(download_info.value.path().read_text().splitlines())
        assert [(row["text"], float(row["score"])) for row in rows] == expected[1:]

        page.get_by_role("tab", name="Vary").click()
        for label, value in {"Sentence": expected[0].text, "Lines": "2", "Seed": "1"}.items():
            page.get_by_role("textbox", name=label, exact=True).fill(value)
        page.get_by_role("checkbox", name="Score the lines").check()
        page.get_by_role("button", name="Vary", exact=True).click()
        expected_scores = scoring_model.score(scoring_model.vary(expected[0].text, 2, seed=1))
        expect(page.locator(".score:visible")).to_have_text(
            [f"{score:.2f}" for score in expected_scores], timeout=60_000
        )
        page.goto("about:blank")
