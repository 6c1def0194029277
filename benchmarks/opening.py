"""How long does a report take to open in headless Chromium?

python benchmarks/opening.py output/report.html --screenshot docs/report.png
"""

import argparse
import shutil
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

STAGES = {"table": "tbody tr", "first screen": "#chosen .main-svg", "all": "body[data-ready]"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("--screenshot", type=Path)
    parser.add_argument("--size", type=int, nargs=2, default=[1400, 1000])
    args = parser.parse_args()
    print(f"{args.report.stat().st_size / 1e6:.1f} MB")
    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        for _ in range(3):
            page = browser.new_page(viewport={"width": args.size[0], "height": args.size[1]})
            start = time.perf_counter()
            page.goto(args.report.resolve().as_uri(), wait_until="commit")
            for stage, selector in STAGES.items():
                page.wait_for_function("x => document.querySelector(x)", arg=selector)
                print(f"{stage}: {time.perf_counter() - start:.2f} s", end="  ")
            print()
            if args.screenshot:
                page.screenshot(path=args.screenshot)
            page.close()


if __name__ == "__main__":
    main()
