package io.verbsim.internal.security;

import com.google.common.primitives.Bytes;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Arrays;
import java.util.List;

/** A server's certificate, the chain behind it, and its key. */
public final class Identity {
    private static final byte SEQUENCE = 0x30;
    private static final byte OCTET_STRING = 0x04;
    private static final byte[] VERSION_ZERO = {0x02, 1, 0};
    private static final int LONG_FORM = 0x80;

    private final List<X509Certificate> chain;
    private final PrivateKey key;

    private Identity(List<X509Certificate> chain, PrivateKey key) {
        this.chain = chain;
        this.key = key;
    }

    /** Throws an IllegalArgumentException of one sentence if the files could not serve a handshake. */
    public static Identity read(Path certificatePath, Path keyPath) {
        SecretFile certificateFile = new SecretFile("certificate", certificatePath);
        List<X509Certificate> chain = Pem.certificates(certificateFile);
        Trust.untimely(chain.get(0)).ifPresent(why -> {
            throw certificateFile.bad("holds a certificate that " + why);
        });
        SecretFile keyFile = new SecretFile("key", keyPath);
        Pem block = Pem.blocks(keyFile, "PRIVATE KEY").stream()
                .findFirst()
                .orElseThrow(() -> keyFile.bad("holds no private key in PEM form"));
        if (block.encrypted()) {
            throw keyFile.bad("has a passphrase, which 'openssl pkey' can remove");
        }
        PublicKey certified = chain.get(0).getPublicKey();
        String mismatch = "does not hold the key of the first certificate in " + certificatePath;
        try {
            byte[] pkcs8 = block.label.equals("PRIVATE KEY") ? block.der() : toPkcs8(block.der(), certified);
            PrivateKey key =
                    KeyFactory.getInstance(certified.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
            if (paired(key, certified)) {
                return new Identity(chain, key);
            }
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw keyFile.bad(mismatch);
        }
        throw keyFile.bad(mismatch);
    }

    public List<X509Certificate> chain() {
        return chain;
    }

    public PrivateKey key() {
        return key;
    }

    private static boolean paired(PrivateKey key, PublicKey certified) throws GeneralSecurityException {
        Signature signature = Signature.getInstance(
                switch (certified.getAlgorithm()) {
                    case "RSA" -> "SHA256withRSA";
                    case "EC" -> "SHA256withECDSA";
                    default -> certified.getAlgorithm();
                });
        signature.initSign(key);
        signature.update(certified.getEncoded());
        byte[] signed = signature.sign();
        signature.initVerify(certified);
        signature.update(certified.getEncoded());
        return signature.verify(signed);
    }

    /**
     * Helm and cert-manager write bare RSA and EC keys, which the JDK reads only inside PKCS #8 (RFC 5208). That adds
     * the algorithm, which is also the first member of the encoded public key.
     */
    private static byte[] toPkcs8(byte[] bare, PublicKey certified) {
        byte[] info = certified.getEncoded();
        int start = 2 + ((info[1] & LONG_FORM) == 0 ? 0 : info[1] & (LONG_FORM - 1));
        byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
        return der(SEQUENCE, Bytes.concat(VERSION_ZERO, algorithm, der(OCTET_STRING, bare)));
    }

    private static byte[] der(byte tag, byte[] content) {
        int length = content.length;
        byte[] header;
        if (length < LONG_FORM) {
            header = new byte[] {tag, (byte) length};
        } else if (length <= 0xff) {
            header = new byte[] {tag, (byte) (LONG_FORM + 1), (byte) length};
        } else {
            header = new byte[] {tag, (byte) (LONG_FORM + 2), (byte) (length >> 8), (byte) length};
        }
        return Bytes.concat(header, content);
    }
}
