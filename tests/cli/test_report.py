"""`report`: its numbers, its plots, and the page in a real browser."""

import csv
import html
import json
import os
import re
import shutil
import string
import subprocess
import unittest
from xml.etree import ElementTree

from harness import CommandTest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
MARKUP = '"><img src=x onerror=alert(1)></script>&amp;'

# The page is loaded in frames of two widths, and used as a reader would.
PROBE = """<!DOCTYPE html><meta charset="utf-8"><pre id="seen"></pre>
<iframe width="360" srcdoc="PAGE"></iframe><iframe width="1400" srcdoc="PAGE"></iframe>
<script>
onload = () => {
  const views = [...document.querySelectorAll('iframe')].map(frame => {
    const page = frame.contentDocument;
    const names = () => [...page.querySelectorAll('#models tbody td:first-child')]
      .map(cell => cell.textContent);
    const seen = {overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
                  images: page.images.length, shown: names().length,
                  saveButtons: page.querySelectorAll('figcaption button').length};
    const seconds = [...page.querySelectorAll('#models button')]
      .find(button => button.textContent === 'seconds');
    seconds.click();
    seconds.click();
    seen.slowest = names().slice(0, 2);
    const filter = page.querySelector('input');
    filter.value = 'GRID_249';
    filter.dispatchEvent(new Event('input'));
    seen.filtered = names();
    return seen;
  });
  document.getElementById('seen').textContent = JSON.stringify(views);
};
</script>"""


def record(name, seconds, status="ok", log_z=1, **run):
    return {"model": f"root/{name}", "status": status, "seconds": seconds, "variables": 4,
            "log_z": log_z, "run": {"path": name, "work": 100, **run}}


class ReportTest(CommandTest):
    def save(self, name, records):
        self.write(name, "".join(json.dumps(one) + "\n" for one in records))
        return name

    def report(self, *arguments):
        self.command("report", *arguments, "-o", "report.html")
        return (self.dir / "report.html").read_text()

    def rows(self, page, table):
        body = re.search(f'id="{table}".*?<tbody>(.*?)</table>', page, re.DOTALL)[1]
        return [[html.unescape(re.sub("<.*?>", "", cell)) for cell in re.split("<td.*?>", row)[1:]]
                for row in body.strip().splitlines()]

    def setUp(self):
        super().setUp()
        self.save("ours.jsonl", [record("grid_1.uai", 1, label="exact"), record("grid_2.uai", 2),
                                 record("sub/tree.uai.gz", 3),
                                 record("wide.uai", 0.5, "too_large")])

    def test_totals_and_par2(self):
        self.write("peer.csv", "\ufeffModel;Seconds;Status\r\ngrid_1;4,5;OK\r\n"
                               "root/grid_2.uai;11;ok\r\ntree.uai;;timeout\r\n")
        page = self.report("peer.csv", "ours.jsonl", "--timeout", 10)
        # PAR2 is (4.5 + 3 * 20) / 4 and (1 + 2 + 3 + 20) / 4.
        self.assertEqual(self.rows(page, "runs"),
                         [["peer", "1", "4.5", "16.1", "1", "2", "0", "0", "0", "1", "0", "1"],
                          ["exact", "3", "6", "6.5", "3", "3", "0", "0", "1", "0", "0", "0"]])
        self.assertEqual([row[:2] + row[6:] for row in self.rows(page, "families")],
                         [["grid", "2", "2", "3", "1.5", "2"], ["sub", "1", "1", "3", "3", "1"],
                          ["wide", "1", "0", "0", "20", "0"]])

    def test_an_approximate_answer_is_not_proven(self):
        cases = [record("a.uai", 1, "approximate"), {**record("a.uai", 1, "impossible"), "case": 1},
                 record("b.uai", 3)]
        page = self.report(self.save("bp.jsonl", cases), "--timeout", 10, "--svg", "svg")
        # Proven, their seconds, PAR2 = (20 + 3) / 2, and answered.
        self.assertEqual(self.rows(page, "runs")[0][1:5], ["1", "3", "11.5", "2"])
        self.assertTrue((self.dir / "svg/cactus-answered.svg").exists())

    def table(self, name):
        with open(self.dir / "tables" / f"{name}.csv", newline="") as file:
            return list(csv.DictReader(file))

    def quality(self, *columns):
        return {(row["family"], row["run"]): [float(row[key]) if row[key] else None
                                              for key in columns] for row in self.table("quality")}

    def test_wins_gaps_and_false_proofs(self):
        def run(**answers):
            return [{**record(name, 10.2 if status == "approximate" else 1, status),
                     **({"map_log_value": value} if value else {})}
                    for name, (status, value) in answers.items()]

        self.save("a.jsonl", run(g1=("ok", 5), g2=("approximate", 7), g3=("approximate", 1),
                                 h1=("ok", 2), h2=("timeout", None)))
        self.save("b.jsonl", run(g1=("approximate", 5), g2=("approximate", 4), g3=("timeout", None),
                                 h1=("approximate", 2.5), h2=("timeout", None)))
        self.write("c.csv", "model,seconds\ng1,1\n")
        self.report("a.jsonl", "b.jsonl", "c.csv", "--timeout", 10, "--tables", "tables")
        got = self.quality("proven", "answered", "wins", "ties", "losses", "refuted", "mean gap")
        self.assertEqual(got["(all)", "a"], [2, 4, 2, 1, 1, 1, 0.5 / 4])
        self.assertEqual(got["g", "b"], [0, 2, 0, 1, 2, 0, 3 / 2])
        self.assertEqual(got["g", "c"], [1, 1, None, None, None, 0, None])
        rows = self.table("models")[3:]
        self.assertEqual([(row["best known"], row["a: status"]) for row in rows],
                         [("2.5", "ok, refuted"), ("", "timeout")])

    def test_errors_rank_the_runs_that_have_no_assignments(self):
        def run(name, log_z, first):
            return self.save(name, [{**record("m", 1, "approximate", log_z),
                                     "marginals": [[first, 1 - first], [0.5, 0.5]]}])

        self.report(run("near.jsonl", 3, 0.375), run("far.jsonl", 1.5, 0.75), "--tables", "tables",
                    "--reference", run("right.jsonl", 1, 0.25))
        self.assertEqual(self.quality("wins", "max error", "mean error", "mean log Z error"),
                         {("m", "near"): [1, 0.125, 0.0625, 2], ("m", "far"): [0, 0.5, 0.25, 0.5]})

    def test_the_gap_follows_the_trace(self):
        trace = [[0.01, 90, 90, None], [0.1, 99, 99, None], [1, 99.9, 99.9, None]]
        self.save("a.jsonl", [{**record("m", 10, "approximate", trace=trace),
                               "map_log_value": 99.9}])
        self.save("right.jsonl", [{**record("m", 1), "map_log_value": 100}])
        self.report("a.jsonl", "--reference", "right.jsonl", "--svg", "svg")
        plot = (self.dir / "svg/gap-time.svg").read_text()
        left, top, bottom, right = map(int, re.search(r'"M(\d+) (\d+)V(\d+)H(\d+)V', plot).groups())
        # Both axes span three decades or more, and each step is one decade along each.
        corners = re.findall(r'H([\d.]+)V([\d.]+)(?=H|")', plot)
        steps = [(float(x), float(y)) for x, y in corners]
        self.assertClose([(x - left) / (right - left) * 3 for x, _ in steps], [0, 1, 2, 3], 0.01)
        heights = [y - top for _, y in steps]
        self.assertClose([y / heights[0] for y in heights], [1, 2, 3, 3], 0.01)
        self.assertLessEqual(top + heights[-1], bottom)

    def test_tables_keep_names_as_text(self):
        name = r"=a_b & {c}% \input $~^#--[<"
        self.save("odd.jsonl", [record(name, 1.5e-7, label=name, width=2)])
        self.report("odd.jsonl", "--tables", "tables")
        self.assertEqual({path.name for path in (self.dir / "tables").iterdir()},
                         {f"{stem}.{suffix}" for stem in ("runs", "families", "models")
                          for suffix in ("csv", "tex")})
        [row] = self.table("models")
        self.assertEqual((row["model"], float(row[f"'{name}: seconds"])), ("'" + name, 1.5e-7))
        escaped = (r"=a\_b \& \{c\}\% \textbackslash{}input \$\textasciitilde{}\textasciicircum{}"
                   r"\#-{}-{[}\textless{}")
        latex = (self.dir / "tables/models.tex").read_text()
        self.assertIn(rf"\multicolumn{{4}}{{c}}{{{escaped}}} \\", latex)
        self.assertIn(rf"{escaped} & 4 & 0 & ok & $1.5 \times 10^{{-7}}$ & ", latex)
        self.command("report", "tables/runs.csv", "--tables", "tables", "-o", "r.html", status=2)

    @unittest.skipUnless(shutil.which("pdflatex"), "pdflatex is not installed")
    def test_latex_compiles_the_tables(self):
        names = [string.punctuation.replace("/", ""), "[1] é--ß", "*a\tb"]
        self.save("odd.jsonl", [record(name, 1.5e-7, log_z=-2.5, label=names[0]) for name in names])
        self.report("odd.jsonl", "ours.jsonl", "--reference", "odd.jsonl", "--tables", "tables")
        tables = "".join(rf"\input{{tables/{stem}}}\par"
                         for stem in ("runs", "quality", "families", "models"))
        self.write("paper.tex", r"\documentclass{article}\usepackage{booktabs}"
                                rf"\begin{{document}}{tables}\end{{document}}")
        done = subprocess.run(["pdflatex", "-draftmode", "-halt-on-error", "paper.tex"],
                              cwd=self.dir, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, errors="replace", timeout=300)
        self.assertEqual(done.returncode, 0, done.stdout)

    def times(self, rows):
        self.write("peer.csv", "model,seconds,status\n" + rows)
        return [(row[0], float(row[4])) for row in self.rows(self.report("peer.csv"), "models")]

    def test_a_time_is_right_or_refused(self):
        for cells, seconds in [(["1,234", "0.5"], [1234, 0.5]), (["1,250", "0,5"], [1.25, 0.5]),
                               (["1.250", "7"], [1.25, 7]), (["1.234", "12,5"], [1234, 12.5]),
                               (["1,234.0", "2,000"], [1234, 2000]), (["0,125"], [0.125]),
                               (["1.234,0", "1,5e1"], [1234, 15])]:
            rows = "".join(f'm{i},"{cell}"\n' for i, cell in enumerate(cells))
            self.assertEqual([time for _, time in self.times(rows)], seconds)
        for rows in ('a,"1,234"\nb,7\n', 'a,"1,234",timeout\nb,0.5\nc,"0,5"\n', 'a,"1,23,4"\n',
                     "a,1,ok,234\n"):
            self.write("peer.csv", "model,seconds,status\n" + rows)
            done = self.command("report", "peer.csv", "-o", "r.html", status=1)
            self.assertIn("peer.csv:2: ", done.stderr)

    def test_a_row_of_totals_is_no_model(self):
        for last in ("Total,3", "TOTAL:,3,ok", "Grand total,3,2/2", "Sum,3\nMean (s),1.5"):
            self.assertEqual(self.times(f"a,1,ok\nb,2,ok\n{last}\n"), [("a", 1), ("b", 2)])
        self.assertEqual(len(self.times("a,1\ntotal.uai,1\nsum_3,2\nsum,9,ok\n")), 4)

    def test_plots_are_saved_as_svg_and_names_stay_text(self):
        self.save("other.jsonl", [record("grid_1.uai", 0, log_z=1.25, label=MARKUP),
                                  record(MARKUP, 1)])
        page = self.report("ours.jsonl", "other.jsonl", "--reference", "ours.jsonl", "--svg", "svg")
        self.assertNotIn("<img", page)
        self.assertNotRegex(page, r'(src|href)="|url\(|nan\b')
        self.assertEqual(self.rows(page, "models")[0][-1], "0.25")
        plots = {path.stem: ElementTree.parse(path) for path in (self.dir / "svg").iterdir()}
        self.assertEqual(set(plots),
                         {"cactus", "time-work", "time-size", "error", "error-time", "run-1-2"})
        for plot in plots.values():
            self.assertIn(MARKUP, list(plot.getroot().itertext()))

    def test_a_bad_table_of_times_is_refused_with_its_line(self):
        for text, fault in [("model,seconds\na,1\nb,soon\n", "peer.csv:3: 'soon'"),
                            ("model,seconds,status\na,1,hm\n", "peer.csv:2: the status 'hm'"),
                            ("name,time\na,1\n", "needs the columns")]:
            self.write("peer.csv", text)
            done = self.command("report", "peer.csv", "-o", "r.html", status=1)
            self.assertIn(fault, done.stderr)
        self.assertFalse((self.dir / "r.html").exists())

    def test_no_result_is_replaced(self):
        self.command("report", "-o", "ours.jsonl", "other.jsonl", status=2)

    @unittest.skipUnless(CHROMIUM, "chromium is not installed")
    def test_the_page_fits_sorts_and_filters_in_a_browser(self):
        records = [record(f"grid_{i}.uai", i / 10) for i in range(250)] + [record(MARKUP * 5, 100)]
        page = self.report(self.save("many.jsonl", records), "ours.jsonl")
        probe = self.write("probe.html", PROBE.replace("PAGE", html.escape(page)))
        flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                 "--disable-background-networking", "--disable-component-update", "--disable-sync",
                 f"--user-data-dir={self.dir / 'profile'}"] + ["--no-sandbox"] * (os.geteuid() == 0)
        done = subprocess.run([CHROMIUM, *flags, "--dump-dom", probe.as_uri()], capture_output=True,
                              text=True, timeout=300, env={**os.environ, "HOME": str(self.dir)})
        seen = re.search('<pre id="seen">(.+?)</pre>', done.stdout)
        self.assertTrue(seen, done.stderr)
        self.assertEqual(json.loads(html.unescape(seen[1])), 2 * [
            {"overflow": 0, "images": 0, "shown": 100, "saveButtons": 4,
             "slowest": [MARKUP * 5, "grid_249.uai"], "filtered": ["grid_249.uai"]}])


if __name__ == "__main__":
    unittest.main()
