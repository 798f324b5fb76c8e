// The site's own consent banner. All that Dateline needs from it is the one call in tell().
const banner = document.getElementById("consent");

function tell() {
  const choice = localStorage.getItem("consent");
  banner.hidden = choice !== null;
  (window.Dateline ||= []).push({ consent: choice === "true" });
}

for (const button of banner.querySelectorAll("button")) {
  button.onclick = () => {
    localStorage.setItem("consent", button.value);
    tell();
  };
}
document.getElementById("choices").onclick = () => {
  banner.hidden = false;
  banner.querySelector("button").focus();
};
addEventListener("pageshow", tell);
tell();
