"""Runs a script in a page, in headless Chromium."""
import html
import json
import re

from support import run

# Goes first in a copy of a page. The policy turns any use of the network into an error.
PROBE = """<meta http-equiv="Content-Security-Policy"
  content="default-src file: data: 'unsafe-inline'"><script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message || event.target.outerHTML), true);
addEventListener("securitypolicyviolation", (event) => errors.push(event.blockedURI));
addEventListener("load", () => {
  let value;
  try { value = (() => { %s })(); } catch (error) { errors.push(String(error)); }
  document.body.innerHTML = "<output></output>";
  document.body.firstChild.textContent = JSON.stringify({ errors, value });
});
</script>"""


def evaluate(page, script, scratch):
    """Loads the page and returns what the script does. Any error on the way fails the test."""
    copy = page.with_name("probed.html")
    copy.write_text(page.read_text().replace("<title>", PROBE % script + "<title>", 1))
    dom = run(["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
               "--disable-background-networking", "--disable-component-update", "--disable-sync",
               "--no-sandbox", f"--user-data-dir={scratch / 'chromium'}", "--dump-dom",
               copy.as_uri()]).stdout
    result = json.loads(html.unescape(re.findall("<output>([^<]+)</output>", dom)[-1]))
    assert result["errors"] == []
    return result["value"]
