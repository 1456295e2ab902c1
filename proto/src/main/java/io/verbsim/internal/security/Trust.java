package io.verbsim.internal.security;

import java.io.IOException;
import java.net.Socket;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateException;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.jspecify.annotations.Nullable;

/** Which servers a caller believes. The JDK decides, and this says in plain words which check failed. */
public final class Trust extends X509ExtendedTrustManager {
    private final X509ExtendedTrustManager authorities;
    private final String untrusted;
    private final @Nullable X509Certificate own;

    /** Its message completes a sentence about the server. */
    static final class Distrusted extends CertificateException {
        private static final long serialVersionUID = 1;

        Distrusted(String why) {
            super(why);
        }
    }

    private Trust(X509ExtendedTrustManager authorities, String untrusted, @Nullable X509Certificate own) {
        this.authorities = authorities;
        this.untrusted = untrusted;
        this.own = own;
    }

    /** Believes the certificates in a PEM file, and those that they have signed. */
    public static Trust read(Path path) {
        return new Trust(
                managerOf(Pem.certificates(new SecretFile("CA", path))), "is not signed by any in " + path, null);
    }

    /** Believes whoever has the caller's own certificate and key, at any address, and those that others believe. */
    public static Trust ownAnd(Identity identity, @Nullable Trust others) {
        X509Certificate own = identity.chain().get(0);
        return others != null
                ? new Trust(others.authorities, others.untrusted, own)
                : new Trust(managerOf(List.of(own)), "is not the caller's own, and no --tls-ca was given", own);
    }

    private static X509ExtendedTrustManager managerOf(List<X509Certificate> anchors) {
        try {
            KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
            store.load(null, null);
            for (X509Certificate anchor : anchors) {
                store.setCertificateEntry(Integer.toString(store.size()), anchor);
            }
            TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
            factory.init(store);
            return (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("This Java runtime cannot check certificates.", e);
        }
    }

    static Optional<String> untimely(X509Certificate certificate) {
        Instant now = Instant.now();
        Instant first = certificate.getNotBefore().toInstant();
        Instant last = certificate.getNotAfter().toInstant();
        if (now.isBefore(first)) {
            return Optional.of("is not valid until " + first);
        }
        return now.isAfter(last) ? Optional.of("expired at " + last) : Optional.empty();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        Optional<String> untimely = untimely(chain[0]);
        if (untimely.isPresent()) {
            throw new Distrusted("its TLS certificate " + untimely.get());
        }
        if (chain[0].equals(own)) {
            return;
        }
        try {
            authorities.checkServerTrusted(chain, authType);
        } catch (CertificateException e) {
            throw new Distrusted("its TLS certificate " + untrusted);
        }
        try {
            authorities.checkServerTrusted(chain, authType, engine);
        } catch (CertificateException e) {
            throw new Distrusted("its TLS certificate is for " + names(chain[0]) + ", not " + engine.getPeerHost()
                    + "; set the name to expect with --tls-server-name or VERBSIM_TLS_SERVER_NAME");
        }
    }

    private static String names(X509Certificate certificate) throws CertificateParsingException {
        Collection<List<?>> names = certificate.getSubjectAlternativeNames();
        return names == null
                ? certificate.getSubjectX500Principal().getName()
                : names.stream().map(name -> String.valueOf(name.get(1))).collect(Collectors.joining(" and "));
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        authorities.checkServerTrusted(chain, authType, socket);
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        authorities.checkServerTrusted(chain, authType);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        authorities.checkClientTrusted(chain, authType, engine);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        authorities.checkClientTrusted(chain, authType, socket);
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        authorities.checkClientTrusted(chain, authType);
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return authorities.getAcceptedIssuers();
    }
}
