package io.verbsim.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import org.junit.jupiter.api.Test;

final class CnpTest {
    /** From the IP header on. Its ICRC was computed by another implementation of annex A17. */
    private static final String VECTOR =
            "45c2003c00004000401125ed0a0000020a000001c00012b7002800008100ffff4000001100000000" + "00".repeat(16)
                    + "5b65ef9f";

    @Test
    void isByteForByteThatOfTheAnnex() {
        AddressVector to = new AddressVector();
        to.gid(Gid.ofIpv4(0x0a000001));
        to.trafficClass = 0xc2;
        to.hopLimit = 64;
        to.udpSourcePort = 0xc000;
        ByteBuf buffer = Unpooled.wrappedBuffer(new byte[256]);
        Frame frame = new FrameWriter(PortAddress.ethernet(1, 0x0a000002, 0))
                .begin(buffer, 0, to, 1, 0x11, Opcode.RC_SEND_ONLY, Cnp.PAYLOAD_LENGTH);
        frame.ip().identification(0);
        Cnp.convert(frame);

        assertThat(ByteBufUtil.hexDump(buffer, Ethernet.LENGTH, frame.seal() - Ethernet.LENGTH))
                .isEqualTo(VECTOR);
    }
}
