fn main() -> Result<(), rigbake::build::BuildError> {
    rigbake::build::bake_dir("assets")
}
