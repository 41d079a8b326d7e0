use serde_json::{Value, json};

use crate::Workspace;

#[test]
fn counts_and_measures_a_scene_without_a_gpu() {
    let workspace = Workspace::with_cube();
    let output = workspace.command("info cube.obj --json").env("WGPU_BACKEND", "noop").output().unwrap();
    let info: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((&info["triangles"], &info["area"]), (&json!(12), &json!(24.0)));
    assert_eq!(info["bounds"], json!([[-1.0, -1.0, -1.0], [1.0, 1.0, 1.0]]));
    assert!(workspace.run("info cube.obj").starts_with("triangles  12\n"));
}

#[test]
fn a_scene_with_no_triangles_has_no_bounds() {
    let workspace = Workspace::new();
    std::fs::write(workspace.path("points.obj"), "v 0 0 0\n").unwrap();
    let info: Value = serde_json::from_str(&workspace.run("info points.obj --json")).unwrap();
    assert_eq!(
        (&info["triangles"], &info["bounds"], info["area"].to_string()),
        (&json!(0), &Value::Null, "0.0".into())
    );
}

#[test]
fn names_a_file_that_is_missing_or_malformed() {
    let workspace = Workspace::new();
    std::fs::write(workspace.path("cut.glb"), b"glTF\x02\0\0\0\xff\0\0\0").unwrap();
    workspace.refuses("info absent.obj", "absent.obj");
    workspace.refuses("info cut.glb", "cut.glb");
}
