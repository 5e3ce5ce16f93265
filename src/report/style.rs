//! How the page looks, in a light and a dark scheme.

pub const STYLE: &str = "
:root {
  color-scheme: light dark;
  --line: light-dark(#d5d9de, #3a4048);
  --quiet: light-dark(#5c6672, #9aa4b0);
  --shade: light-dark(#f3f5f7, #1f2429);
  --red: light-dark(#ffd9d6, #6b2420);
  --amber: light-dark(#ffeab8, #5e4710);
  --green: light-dark(#cdeed6, #1d4f2d);
  --blue: light-dark(#dbe8fb, #233f66);
}
body { font: 15px/1.45 system-ui, sans-serif; max-width: 76rem; margin: 2rem auto; padding: 0 1rem }
pre, code, .bits td { font: 13px/1.6 ui-monospace, monospace }
pre { margin: 0; white-space: pre-wrap }
dd, .title { overflow-wrap: anywhere }
.quiet, dt, legend, figcaption, .range, .untried, .ignored { color: var(--quiet) }
.wide, .diagram { overflow-x: auto }
.command { background: var(--shade); padding: 0 .4rem; user-select: all }

.badge, .status { border-radius: 4px; padding: 0 .5rem; text-align: center; white-space: nowrap }
.high, td.open { background: var(--red) }
.medium { background: var(--amber) }
.low, .reported { background: var(--blue) }
.fixed { background: var(--green) }
.expected, .duplicate, .absent { background: var(--shade) }

.filters { display: flex; flex-wrap: wrap; gap: .5rem; margin-bottom: 1rem }
fieldset { border: 1px solid var(--line); border-radius: 4px }
label { display: inline-block; margin-right: .6rem }

.finding { border-top: 1px solid var(--line) }
.finding:target > summary, summary:hover { background: var(--shade) }
summary { display: flex; align-items: baseline; gap: .7rem; padding: .35rem 0; cursor: pointer }
summary::before { content: '▸'; color: var(--quiet) }
[open] > summary::before { content: '▾' }
summary .badge { flex: 0 0 4rem }
.title { flex: 1 }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; margin: .3rem 1.2rem }
dd { margin: 0 }

table { border-collapse: collapse }
th, td { padding: .1rem .5rem; text-align: center; font-weight: normal }
.grid th, .grid td, .bits td { border: 1px solid var(--line) }
.grid tr:first-child { background: var(--shade) }
.grid th:first-child { text-align: left }
.share { background: linear-gradient(to right, var(--green) var(--share), var(--amber) 0) }
.diagram { margin: .6rem 1.2rem 1rem }
.diagram table { margin-top: .3rem; font-size: 13px; white-space: nowrap }
.bits th { text-align: right }
.differs { font-weight: bold; color: light-dark(#b3261e, #ff9d96) }
mark { background: var(--red); color: inherit; font-weight: bold }
";
