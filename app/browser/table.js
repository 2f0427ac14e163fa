// A table of nodes. A click on a row, or Enter, sends {row}; a heading sorts. Moving about in it sends nothing.

function table({ data, parentElement, setTriggerValue }) {
  const frame = fillable(parentElement, "gcn-table")
  const source = JSON.stringify({ ...data, chosen: null })
  const mark = () => {
    for (const row of frame.querySelectorAll("tbody tr")) row.ariaCurrent = data.rows[row.place] === data.chosen || null
    const row = frame.querySelector("[aria-current]")
    if (row) frame.scrollTop = Math.min(Math.max(frame.scrollTop, row.offsetTop + 40 - frame.clientHeight), row.offsetTop - 34)
  }
  frame.pick = row => setTriggerValue("event", { row })
  if (frame.source === source) return mark()
  frame.source = source
  const collator = new Intl.Collator(undefined, { numeric: true })
  const shown = value => (typeof value === "number" ? `${(100 * value).toFixed(1)}%` : value)
  const rows = data.rows.map((row, place) => {
    const cells = data.columns.map(({ values }) => element("td", {}, shown(values[place])))
    return element("tr", { tabIndex: -1, place, onclick: () => frame.pick(row) }, ...cells)
  })
  const body = element("tbody", {}, ...rows)
  const enterAt = chosen => rows.forEach(row => (row.tabIndex = row === chosen ? 0 : -1))

  const headings = data.columns.map(({ name, values }) => {
    const sort = () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1
      for (const other of headings) other.ariaSort = null
      heading.ariaSort = sign > 0 ? "ascending" : "descending"
      const order = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b))
      body.append(...rows.sort((a, b) => sign * order(values[a.place], values[b.place])))
      enterAt(rows[0])
    }
    const heading = element("th", { scope: "col" }, element("button", { onclick: sort }, name))
    return heading
  })

  body.onkeydown = event => {
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -6, PageDown: 6, Home: -Infinity, End: Infinity, Enter: 0, " ": 0 }[event.key]
    if (step === undefined) return
    event.preventDefault()
    if (!step) return event.target.click()
    const next = rows[Math.min(Math.max(rows.indexOf(event.target) + step, 0), rows.length - 1)]
    enterAt(next)
    next.focus()
  }
  enterAt(rows[0])
  frame.replaceChildren(element("table", { ariaLabel: data.description }, element("thead", {}, element("tr", {}, ...headings)), body))
  mark()
}
