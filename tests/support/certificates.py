import subprocess


def issue(folder, name, kind="DNS"):
    """Writes tls.crt and tls.key for a name or an IP, signed by the folder's ca.crt, which is made if it is missing."""

    def request(stem, *options):
        words = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        words += ["-subj", f"/CN={stem}", "-keyout", f"{stem}.key", "-out", f"{stem}.crt", *options]
        subprocess.run(words, cwd=folder, check=True, capture_output=True)

    if not (folder / "ca.crt").exists():
        request("ca", "-addext", "keyUsage=critical,keyCertSign")
    leaf = ["-addext", "basicConstraints=CA:FALSE", "-addext", f"subjectAltName={kind}:{name}"]
    request("tls", "-CA", "ca.crt", "-CAkey", "ca.key", *leaf)
