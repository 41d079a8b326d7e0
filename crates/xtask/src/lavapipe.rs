//! Installing lavapipe, Mesa's software Vulkan driver, and the Vulkan loader.

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

use crate::{
    driver::Variables,
    process::{ask, run},
};

/// Version 26 has the ray tracing that anyray is checked against.
const CONDA_PACKAGES: [&str; 2] = ["mesa-lavapipe>=26", "libvulkan-loader"];
const DEBIAN_PACKAGES: [&str; 2] = ["mesa-vulkan-drivers", "libvulkan1"];
const LOADER: &str = "libvulkan.so.1";

/// Installs whatever is missing, and returns the variables that make programs use it. conda-forge's build is newer
/// than Debian's and stays inside `target`, so it is preferred.
pub fn install(target: &Path) -> Result<Variables> {
    ensure!(cfg!(target_os = "linux"), "lavapipe is set up on Linux only; `cargo run -- doctor` says what is wrong");
    let prefix = target.join("lavapipe");
    let mut variables = if is_installed_in(&prefix) {
        conda_variables(&prefix)?
    } else if exists("micromamba") {
        install_from_conda_forge(&prefix)?;
        conda_variables(&prefix)?
    } else {
        install_from_debian()?;
        let manifest = match bookworm_mirror() {
            Some(mirror) => unpack_backport(&mirror, &target.join("lavapipe-backport"))?,
            None => manifest(Path::new("/usr"))?,
        };
        vec![("VK_DRIVER_FILES", manifest.into())]
    };
    // Loaders older than 1.3.207 know only this name.
    variables.push(("VK_ICD_FILENAMES", variables[0].1.clone()));
    if env::var_os("XDG_RUNTIME_DIR").is_none() {
        // Without it Mesa prints an error while it looks for a Wayland display.
        variables.push(("XDG_RUNTIME_DIR", env::temp_dir().into()));
    }
    Ok(variables)
}

fn exists(program: &str) -> bool {
    ask(Command::new(program).arg("--version")).is_some()
}

/// The file that describes lavapipe to the loader.
fn manifest(prefix: &Path) -> Result<PathBuf> {
    let folder = prefix.join("share/vulkan/icd.d");
    let names = [format!("lvp_icd.{}.json", env::consts::ARCH), "lvp_icd.json".to_owned()];
    let found = names.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    found.with_context(|| format!("lavapipe's manifest is not in {}", folder.display()))
}

/// A folder with only the loader, so that conda-forge's other libraries do not replace the system's.
fn loader_folder(prefix: &Path) -> PathBuf {
    prefix.join("loader")
}

/// The loader is copied last, and the manifest holds an absolute path, so this is false for an install that was
/// interrupted or has been moved.
fn is_installed_in(prefix: &Path) -> bool {
    let text = manifest(prefix).ok().and_then(|manifest| fs::read_to_string(manifest).ok()).unwrap_or_default();
    text.contains(&*prefix.to_string_lossy()) && loader_folder(prefix).join(LOADER).is_file()
}

fn install_from_conda_forge(prefix: &Path) -> Result<()> {
    eprintln!("xtask: installing {} from conda-forge into {}", CONDA_PACKAGES.join(" and "), prefix.display());
    if prefix.exists() {
        fs::remove_dir_all(prefix).with_context(|| format!("cannot clear {}", prefix.display()))?;
    }
    let mut create = Command::new("micromamba");
    create.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    run(create.arg(prefix).args(CONDA_PACKAGES).stdout(std::io::stderr()))?;
    fs::create_dir(loader_folder(prefix))?;
    fs::copy(prefix.join("lib").join(LOADER), loader_folder(prefix).join(LOADER)).context("cannot copy the loader")?;
    Ok(())
}

fn conda_variables(prefix: &Path) -> Result<Variables> {
    let inherited = env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
    let inherited = env::split_paths(&inherited).filter(|folder| !folder.as_os_str().is_empty());
    let library_path = env::join_paths([loader_folder(prefix)].into_iter().chain(inherited))?;
    Ok(vec![("VK_DRIVER_FILES", manifest(prefix)?.into()), ("LD_LIBRARY_PATH", library_path)])
}

fn install_from_debian() -> Result<()> {
    let is_installed = |package: &str| {
        let status = ask(Command::new("dpkg-query").args(["--show", "--showformat=${db:Status-Status}\n", package]));
        status.is_some_and(|status| status.lines().any(|line| line == "installed"))
    };
    let missing: Vec<&str> = DEBIAN_PACKAGES.into_iter().filter(|package| !is_installed(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    ensure!(
        exists("apt-get"),
        "there is neither micromamba nor apt-get; install lavapipe and the Vulkan loader by hand"
    );
    let is_root = ask(Command::new("id").arg("-u")).is_some_and(|id| id.trim() == "0");
    eprintln!("xtask: installing {} with {}apt-get", missing.join(" and "), if is_root { "" } else { "sudo " });
    let apt_get = |arguments: &[&str]| {
        let mut command = Command::new(if is_root { "env" } else { "sudo" });
        command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet", "--yes"]).args(arguments);
        run(command.stdout(std::io::stderr())).context("apt-get could not install lavapipe")
    };
    apt_get(&["update"])?;
    apt_get(&[&["install", "--no-install-recommends"], missing.as_slice()].concat())
}

/// Where apt gets Debian 12 from, if this is Debian 12.
fn bookworm_mirror() -> Option<String> {
    let query = ["indextargets", "--format", "$(REPO_URI)", "Release: bookworm", "Origin: Debian"];
    ask(Command::new("apt-get").args(query))?.lines().next().map(str::to_owned)
}

/// Debian 12's own lavapipe is too old for anyray, but brings the libraries that the one in its backports needs. That
/// one is unpacked into `folder`, which leaves the system's sources and drivers alone. Returns its manifest.
fn unpack_backport(mirror: &str, folder: &Path) -> Result<PathBuf> {
    let relocated = folder.join("lvp_icd.json");
    if fs::read_to_string(&relocated).is_ok_and(|text| text.contains(&*folder.to_string_lossy())) {
        return Ok(relocated);
    }
    eprintln!("xtask: unpacking {} from bookworm-backports into {}", DEBIAN_PACKAGES[0], folder.display());
    fs::create_dir_all(folder.join("lists/partial"))?;
    let keyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
    fs::write(folder.join("sources.list"), format!("deb [signed-by={keyring}] {mirror} bookworm-backports main\n"))?;
    let script = r#"
        set -e
        apt() {
            apt-get --quiet -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
                -o Dir::State::Lists="$PWD/lists" -o Dir::Cache="$PWD" -o APT::Sandbox::User="$(id -un)" "$@"
        }
        rm -f ./*.deb
        apt update
        apt download mesa-vulkan-drivers/bookworm-backports
        dpkg-deb --extract ./*.deb .
        sed "s|libvulkan_lvp.so|$(echo "$PWD"/usr/lib/*/libvulkan_lvp.so)|" usr/share/vulkan/icd.d/lvp_icd*.json >lvp_icd.json
    "#;
    run(Command::new("sh").args(["-c", script]).current_dir(folder).stdout(std::io::stderr()))?;
    Ok(relocated)
}
