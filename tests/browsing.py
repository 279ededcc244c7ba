"""A real browser, which reaches nothing but files and this machine."""

import shutil
from contextlib import contextmanager


@contextmanager
def fresh_browser(width=1600):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        context = browser.new_context(viewport={"width": width, "height": 1200})
        context.set_default_timeout(120_000)
        context.route("http*://**", lambda r: r.continue_() if is_ours(r.request) else r.abort())
        yield context.new_page()


def is_ours(request):
    return request.url.startswith("http://127.0.0.1:")
