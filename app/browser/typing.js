// A box over a cell of a matrix, to type a number in. Enter or Tab goes on to the next cell.
// Each event has all that was typed since the box opened, because a quick one may overtake the one before.

function typeInto(view, cell, send) {
  const { plot, typed: parameter } = view
  const box = element("input", { className: "gcn-typing", inputMode: "text", maxLength: 20 })
  const cells = []
  let [row, column] = cell
  let before

  function open() {
    const target = targets(plot)[row][column]
    box.value = before = String(Number(target.value.toPrecision(6)))
    box.ariaLabel = `Row ${row + 1}, column ${column + 1}`
    box.style.fontSize = `${14 * view.factor}px`
    placed(box, { ...target.box, width: Math.max(target.box.width, 56) }).focus()
    box.select()
  }

  function enter() {
    if (box.value.trim() && box.value !== before) send({ kind: "type", parameter, cells: (cells.push([row, column, box.value]), [...cells]) })
    before = box.value
  }

  box.onblur = () => ((box.onblur = null), enter(), box.remove())
  box.onkeydown = event => {
    if (!["Enter", "Tab", "Escape"].includes(event.key)) return
    event.preventDefault()
    const grid = targets(plot)
    const next = row * grid[0].length + column + (event.shiftKey ? -1 : 1)
    if (event.key === "Escape") box.value = before
    if (event.key === "Escape" || next < 0 || next >= grid.length * grid[0].length) return plot.focus()
    enter()
    ;[row, column] = [Math.floor(next / grid[0].length), next % grid[0].length]
    open()
  }
  plot.append(box)
  open()
}
