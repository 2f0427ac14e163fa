// Hands the address and the tab's key to server/internals/tab.js, with a way to have the page drawn again.
function address({ data, setTriggerValue }) {
  window.gcnTab(data, () => setTriggerValue("again", true))
}
