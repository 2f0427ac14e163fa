// Hands the address and the tab's key to server/internals/tab.js, with a way to have the page drawn again.
// The page that answers such a request has its number in `answered`.
function address({ data, setTriggerValue }) {
  window.gcnTab(data, request => setTriggerValue("again", request))
}
