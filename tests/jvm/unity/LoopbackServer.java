import com.linecorp.armeria.server.Server;
import com.linecorp.armeria.server.ServerPort;
import io.unitycatalog.server.UnityCatalogServer;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;

/** Runs Unity Catalog's server on 127.0.0.1 and the given port. It has no setting for that, and would listen everywhere. */
public class LoopbackServer {
  public static void main(String[] args) throws Exception {
    UnityCatalogServer unity = UnityCatalogServer.builder().port(Integer.parseInt(args[0])).build();
    Server server = (Server) opened(UnityCatalogServer.class, "server").get(unity);
    for (ServerPort port : server.config().ports()) {
      opened(ServerPort.class, "localAddress").set(port, new InetSocketAddress("127.0.0.1", port.localAddress().getPort()));
    }
    unity.start();
    for (InetSocketAddress address : server.activePorts().keySet()) {
      if (!address.getAddress().isLoopbackAddress()) {
        System.err.println("listening on " + address);
        Runtime.getRuntime().halt(1);
      }
    }
    Thread.currentThread().join();
  }

  private static Field opened(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
