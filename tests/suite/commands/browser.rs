//! The page in headless Chromium.
#![cfg(unix)]

use crate::support::dae::{animated, arm, joint, keys, scene};
use crate::support::project::Project;

#[test]
#[ignore = "needs chromium"]
fn a_page_of_a_thousand_files_filters_orbits_highlights_and_plays() {
    let markup = "&lt;img src=x onerror=document.title=1>";
    let project = Project::with(&[
        (
            "in/<img src=x>.dae",
            &scene(&joint(markup, &format!("<instance_node url='#{markup}!'/>"))),
        ),
        ("in/broken.dae", "<COLLADA>"),
        ("in/swing.dae", &animated(&keys("arm/r.ANGLE", "0 2", "0 90"), &arm())),
    ]);
    (3..1000).for_each(|file| project.write(&format!("in/crowd/{file}.dae"), scene(&arm())));
    project.run("preview in -o page.html").exits(1).says("1000 cards");
    let driver = format!("<script>{}</script></body>", include_str!("browser.js"));
    project.write("page.html", project.text("page.html").replace("</body>", &driver));
    let run = project.shell(
        r#"[ "$(id -u)" = 0 ] && root=--no-sandbox
        chromium --headless $root --disable-gpu --disable-quic --no-first-run --disable-background-networking \
            --disable-component-update --disable-sync --user-data-dir=profile --window-size=1400,900 \
            --virtual-time-budget=20000 --dump-dom "file://$PWD/page.html" 2>/dev/null | grep "<title>""#,
    );
    run.says("<title>passed</title>");
}
