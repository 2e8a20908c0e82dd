//! A module's logic is one function, so a long one must be split into modules.

use std::path::Path;

fn too_long(path: &Path) -> Vec<String> {
    if path.is_dir() {
        return path.read_dir().unwrap().flat_map(|entry| too_long(&entry.unwrap().path())).collect();
    }
    let code = std::fs::read_to_string(path).unwrap();
    let bodies = code.split("fn update(&mut self) {\n").skip(1);
    let lengths = bodies.map(|body| body.lines().take_while(|&line| line != "    }").count());
    lengths.filter(|&lines| lines > 100).map(|lines| format!("{}: {lines}", path.display())).collect()
}

#[test]
fn no_update_has_more_than_100_lines() {
    assert_eq!(too_long(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src")), [""; 0]);
}
