use std::fs::File;

use npyz::{Deserialize, NpyFile, Order, WriterBuilder};

use crate::Workspace;

/// Saves rows as NumPy would with the given dtype and order.
fn save<const N: usize>(workspace: &Workspace, name: &str, rows: &[[f64; N]], dtype: &str, order: Order) {
    let values: Vec<f64> = match order {
        Order::C => rows.as_flattened().to_vec(),
        Order::Fortran => (0..N).flat_map(|column| rows.iter().map(move |row| row[column])).collect(),
    };
    let options = npyz::WriteOptions::new_header_only().order(order).shape(&[rows.len() as u64, N as u64]);
    let kind = npyz::DType::new_scalar(dtype.parse().unwrap());
    let mut bytes = options.dtype(kind).writer(Vec::new()).write_header_only().unwrap();
    for value in values {
        let mut little =
            if dtype.ends_with('8') { value.to_le_bytes().to_vec() } else { (value as f32).to_le_bytes().to_vec() };
        if dtype.starts_with('>') {
            little.reverse();
        }
        bytes.extend(little);
    }
    std::fs::write(workspace.path(name), bytes).unwrap();
}

/// An array of `hits.npz`, and its shape.
fn load<T: Deserialize>(workspace: &Workspace, name: &str) -> (Vec<T>, Vec<u64>) {
    let mut zip = zip::ZipArchive::new(File::open(workspace.path("hits.npz")).unwrap()).unwrap();
    let array = NpyFile::new(std::io::BufReader::new(zip.by_name(&format!("{name}.npy")).unwrap())).unwrap();
    let shape = array.shape().to_vec();
    (array.into_vec().unwrap(), shape)
}

#[test]
fn reads_every_layout_that_numpy_writes() {
    let workspace = Workspace::with_cube();
    // At the face z = 1 with a direction of length 2, past the cube, and from inside it.
    let rays = [[0.5, -0.75, 5.0, 0.0, 0.0, -2.0], [3.0, 0.0, 5.0, 0.0, 0.0, -1.0], [0.0, 0.25, 0.5, -1.0, 0.0, 0.0]];
    for (dtype, order) in [("<f4", Order::C), (">f4", Order::Fortran), ("<f8", Order::Fortran), (">f8", Order::C)] {
        save(&workspace, "rays.npy", &rays, dtype, order);
        workspace.run("cast cube.obj --rays rays.npy -o hits.npz");
        assert_eq!(load::<f32>(&workspace, "t"), (vec![2.0, f32::INFINITY, 1.0], vec![3]));
        assert_eq!(load::<i32>(&workspace, "primitive").0, [2, -1, 8]);
        assert_eq!(load::<i32>(&workspace, "geometry").0, [0, -1, 0]);
        assert_eq!(load::<i32>(&workspace, "instance").0, [0, -1, 0]);
        for (name, width, expected) in [
            ("uv", 2, &[0.625, 0.125, 0.0, 0.0, 0.125, 0.625][..]),
            ("normal", 3, &[0.0, 0.0, 1.0, 0.0, 0.0, 0.0, -1.0, 0.0, 0.0]),
        ] {
            let (found, shape) = load::<f32>(&workspace, name);
            assert_eq!(shape, [3, width]);
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6), "{name}: {found:?}");
        }
    }
}

#[test]
fn rays_keep_their_order_and_range_across_chunks() {
    let workspace = Workspace::with_cube();
    // Through both faces' diagonals. Ray i's range takes in i % 3 of its crossings, the far one first.
    let ray = |i: u32| {
        [0.0, 0.0, -5.0 - f64::from(i % 64), [90.0, 5.0 + f64::from(i % 64), 0.0][i as usize % 3], 0.0, 0.0, 1.0, 99.0]
    };
    let count = 300_000;
    save(&workspace, "rays.npy", &(0..count).map(ray).collect::<Vec<_>>(), "<f4", Order::Fortran);
    let crossings = |i: u32| [4.0, 6.0].map(|t| t + (i % 64) as f32).into_iter().skip(2 - i as usize % 3);

    workspace.run("cast cube.obj --rays rays.npy -o hits.npz");
    assert!(
        load::<f32>(&workspace, "t").0.into_iter().eq((0..count).map(|i| crossings(i).next().unwrap_or(f32::INFINITY)))
    );
    workspace.run("cast cube.obj --rays rays.npy -o hits.npz --any-hit");
    assert!(load::<f32>(&workspace, "t").0.into_iter().map(f32::is_finite).eq((0..count).map(|i| i % 3 > 0)));
    workspace.run("cast cube.obj --rays rays.npy -o hits.npz --all-hits");
    let rows = load::<i64>(&workspace, "ray").0.into_iter().zip(load::<f32>(&workspace, "t").0);
    assert!(rows.eq((0..count).flat_map(|i| crossings(i).map(move |t| (i.into(), t)))));
}

#[test]
fn float64_rays_keep_their_precision_in_survey_coordinates() {
    let workspace = Workspace::new();
    let far = "v 500000.1 4000000.1 0\nv 500001.1 4000000.1 0\nv 500000.1 4000001.1 0\nf 1 2 3\n";
    std::fs::write(workspace.path("far.obj"), far).unwrap();
    save(&workspace, "rays.npy", &[[500_000.3, 4_000_000.12, 1.0, 0.0, 0.0, -1.0]], "<f8", Order::C);
    workspace.run("cast far.obj --rays rays.npy -o hits.npz");
    let uv = load::<f32>(&workspace, "uv").0;
    assert!((uv[0] - 0.2).abs() < 1e-6 && (uv[1] - 0.02).abs() < 1e-6, "{uv:?}");
}

#[test]
fn no_rays_give_empty_arrays() {
    let workspace = Workspace::with_cube();
    save::<6>(&workspace, "rays.npy", &[], "<f8", Order::C);
    workspace.run("cast cube.obj --rays rays.npy -o hits.npz --all-hits");
    assert_eq!(load::<f32>(&workspace, "normal"), (vec![], vec![0, 3]));
}

#[test]
fn refuses_bad_rays_scenes_and_outputs() {
    let workspace = Workspace::with_cube();
    save(&workspace, "good.npy", &[[1.0; 6]; 4], "<f4", Order::C);
    save(&workspace, "seven.npy", &[[1.0; 7]; 4], "<f4", Order::C);
    save(&workspace, "whole.npy", &[[1.0; 6]; 4], "<i8", Order::C);
    let good = std::fs::read(workspace.path("good.npy")).unwrap();
    std::fs::write(workspace.path("cut.npy"), &good[..good.len() - 1]).unwrap();
    std::fs::write(workspace.path("long.npy"), b"\x93NUMPY\x02\0\xf0\xff\xff\xff{}").unwrap();
    std::fs::write(workspace.path("deep.npy"), [&b"\x93NUMPY\x01\0\x40\0"[..], &[b'{'; 64]].concat()).unwrap();
    for (rays, cause) in [
        ("long.npy", "not a .npy file"),
        ("deep.npy", "a plain array"),
        ("seven.npy", "its shape is (4, 7)"),
        ("whole.npy", "its dtype is '<i8'"),
        ("cut.npy", "cut off"),
        ("cube.obj", "not a .npy file"),
        ("absent.npy", "absent.npy"),
    ] {
        workspace.refuses(&format!("cast cube.obj --rays {rays} -o hits.npz"), cause);
    }
    workspace.refuses("cast absent.obj --rays good.npy -o hits.npz", "absent.obj");
    workspace.refuses("cast cube.obj --rays good.npy -o absent/hits.npz", "does not exist");
    workspace.refuses("cast cube.obj --rays good.npy -o good.npy", "must end in .npz");
    workspace.refuses("cast cube.obj --rays good.npy -o hits.npz --any-hit --all-hits", "cannot be used with");
}
