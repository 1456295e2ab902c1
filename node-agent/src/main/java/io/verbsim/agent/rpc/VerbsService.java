package io.verbsim.agent.rpc;

import com.google.common.base.CaseFormat;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import io.grpc.BindableService;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCallHandler;
import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.ServerCalls;
import io.verbsim.agent.cm.CmNode;
import io.verbsim.agent.hosted.HostedNode;
import io.verbsim.agent.memory.MemoryFault;
import io.verbsim.runtime.incident.IncidentSink;
import io.verbsim.runtime.incident.Refused;
import io.verbsim.runtime.time.Scheduler;
import io.verbsim.v1.Command;
import io.verbsim.v1.ContextRef;
import io.verbsim.v1.ErrorNumber;
import io.verbsim.v1.Reply;
import io.verbsim.v1.SessionResponse;
import io.verbsim.v1.VerbsGrpc;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.random.RandomGenerator;

/** The Verbs service of an agent. A unary call is turned into the {@link Command} with the same request. */
public final class VerbsService implements BindableService {
    private final Clients clients;

    public VerbsService(
            String name,
            HostedNode node,
            CmNode cm,
            Scheduler scheduler,
            RandomGenerator random,
            IncidentSink incidents) {
        this.clients = new Clients(name, node, cm, scheduler, random, incidents);
    }

    @Override
    public ServerServiceDefinition bindService() {
        ServerServiceDefinition.Builder service = ServerServiceDefinition.builder(VerbsGrpc.getServiceDescriptor());
        service.addMethod(
                VerbsGrpc.getSessionMethod(),
                ServerCalls.asyncBidiStreamingCall(
                        responses -> new Session(clients, (ServerCallStreamObserver<SessionResponse>) responses)));
        service.addMethod(
                VerbsGrpc.getListQpsMethod(),
                look(request -> clients.inspect(request.getNode()).list(request)));
        service.addMethod(
                VerbsGrpc.getReadRingsMethod(),
                look(request -> clients.inspect(request.getNode()).rings(request)));
        service.addMethod(
                VerbsGrpc.getListRegionsMethod(),
                look(request -> clients.inspect(request.getNode()).regions(request)));
        Set<MethodDescriptor<?, ?>> notVerbs =
                Set.of(VerbsGrpc.getListRegionsMethod(), VerbsGrpc.getListQpsMethod(), VerbsGrpc.getReadRingsMethod());
        for (MethodDescriptor<?, ?> method : VerbsGrpc.getServiceDescriptor().getMethods()) {
            if (method.getType() == MethodDescriptor.MethodType.UNARY && !notVerbs.contains(method)) {
                addUnary(service, method);
            }
        }
        return service.build();
    }

    /** A call that only looks leaves no incident, even if it is refused. */
    private static <Q, R> ServerCallHandler<Q, R> look(Function<Q, R> answer) {
        return ServerCalls.asyncUnaryCall((request, observer) -> {
            try {
                observer.onNext(answer.apply(request));
                observer.onCompleted();
            } catch (Refused refused) {
                observer.onError(refused.toStatus());
            } catch (MemoryFault fault) {
                observer.onError(Refused.of(ErrorNumber.ERROR_NUMBER_EFAULT, fault.reason())
                        .toStatus());
            }
        });
    }

    private <Q, R> void addUnary(ServerServiceDefinition.Builder service, MethodDescriptor<Q, R> method) {
        MethodDescriptor.PrototypeMarshaller<R> responses =
                (MethodDescriptor.PrototypeMarshaller<R>) method.getResponseMarshaller();
        Message empty = (Message) Objects.requireNonNull(responses.getMessagePrototype());
        String name = CaseFormat.UPPER_CAMEL.to(
                CaseFormat.LOWER_UNDERSCORE, Objects.requireNonNull(method.getBareMethodName()));
        FieldDescriptor verb = Command.getDescriptor().findFieldByName(name);
        FieldDescriptor result = Reply.getDescriptor().findFieldByName(name);
        service.addMethod(method, ServerCalls.asyncUnaryCall((request, observer) -> {
            Command command = Command.newBuilder().setField(verb, request).build();
            call(command, (Message) request, (ServerCallStreamObserver<R>) observer, reply -> {
                if (reply.hasRefusal()) {
                    observer.onError(new Refused(reply.getRefusal()).toStatus());
                } else {
                    observer.onNext(responses.getMessageClass().cast(result == null ? empty : reply.getField(result)));
                    observer.onCompleted();
                }
            });
        }));
    }

    private void call(
            Command command, Message request, ServerCallStreamObserver<?> observer, Consumer<Reply.Builder> answer) {
        try {
            if (command.hasOpenContext()) {
                answer.accept(clients.opened(clients.open(command.getOpenContext(), null)));
                return;
            }
            ContextRef context =
                    (ContextRef) request.getField(request.getDescriptorForType().findFieldByName("context"));
            observer.setOnCancelHandler(
                    clients.get(context.getId()).call(command, context.getAfter(), answer)::withdraw);
        } catch (Refused refused) {
            answer.accept(Reply.newBuilder().setRefusal(clients.record(refused, command)));
        }
    }
}
