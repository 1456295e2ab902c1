package io.verbsim.internal.security;

import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Pattern;

/** One labelled block of a PEM file (RFC 7468). */
final class Pem {
    private static final Pattern BLOCK = Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END ", Pattern.DOTALL);

    final String label;
    private final String body;

    private Pem(String label, String body) {
        this.label = label;
        this.body = body;
    }

    /** The blocks whose label has this ending. */
    static List<Pem> blocks(SecretFile file, String ending) {
        return BLOCK.matcher(file.text())
                .results()
                .map(block -> new Pem(block.group(1), block.group(2)))
                .filter(block -> block.label.endsWith(ending))
                .toList();
    }

    static List<X509Certificate> certificates(SecretFile file) {
        List<X509Certificate> certificates = new ArrayList<>();
        for (Pem block : blocks(file, "CERTIFICATE")) {
            try {
                certificates.add((X509Certificate) CertificateFactory.getInstance("X.509")
                        .generateCertificate(new ByteArrayInputStream(block.der())));
            } catch (CertificateException | IllegalArgumentException e) {
                throw file.bad("holds a damaged certificate");
            }
        }
        if (certificates.isEmpty()) {
            throw file.bad("holds no certificate in PEM form");
        }
        return List.copyOf(certificates);
    }

    boolean encrypted() {
        return label.startsWith("ENCRYPTED") || body.contains("Proc-Type:");
    }

    byte[] der() {
        return Base64.getMimeDecoder().decode(body);
    }
}
